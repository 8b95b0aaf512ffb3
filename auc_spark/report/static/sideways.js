// Tables that are wider than the screen scroll under their column of names.

function startSidewaysTables() {
  const signalOverflow = new ResizeObserver((entries) => {
    for (const { target } of entries) {
      const box = target.parentElement;
      const overflows = target.offsetWidth > box.clientWidth + 1;
      box.classList.toggle("overflows", overflows);
    }
  });
  for (const box of document.querySelectorAll(".scroll")) {
    const table = box.querySelector("table");
    signalOverflow.observe(table);
    addEventListener("resize", () => {
      signalOverflow.unobserve(table);
      signalOverflow.observe(table);
    });
    // The browser takes a link behind the names to be in sight, so it would not scroll to it.
    box.addEventListener("focusin", ({ target }) => {
      const cell = target.closest("th, td");
      if (!cell?.cellIndex) return;
      box.style.scrollPaddingLeft = `${cell.parentElement.cells[0].offsetWidth}px`;
      if (target.matches(":focus-visible")) cell.scrollIntoView({ block: "nearest", inline: "nearest" });
    });
  }
}
