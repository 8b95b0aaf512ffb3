// Starts the page.

/** Paper cannot be unfolded or paged, and is narrower than the screen. */
function startPrinting() {
  let folded = [];
  const layOut = (isOn) => {
    if (paper.isOn === isOn) return;
    paper.isOn = isOn;
    if (isOn) folded = [...document.querySelectorAll("details:not([open])")];
    for (const part of folded) part.open = isOn;
    drawSegmentTable();
    drawFailures();
    if (byId("groups")) drawGroups();
    drawSegmentCharts();
    for (const table of document.querySelectorAll(".scroll table:not(#heat-table, #slice-table, #failures-table)")) fitToPaper(table);
  };
  addEventListener("beforeprint", () => layOut(true));
  addEventListener("afterprint", () => layOut(false));
}

/** A slice's condition is a link, whose text is hard to select by hand. */
function startCopying() {
  for (const button of document.querySelectorAll(".copy")) {
    button.addEventListener("click", () => {
      getSelection().selectAllChildren(button.parentElement.querySelector("a"));
      // `navigator.clipboard` is refused in a notebook's frame.
      button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    });
    button.addEventListener("blur", () => (button.textContent = "Copy"));
  }
}

document.body.classList.add("live");
startSegmentTable();
startHeatMap();
startGroups();
startFailures();
startMistakes();
startReadout();
startTrend();
startDetail();
startPictures();
startCopying();
startSidewaysTables();
startLinks();
startPrinting();
showControlsOf(viewIn(location.hash));
performance.mark("usable");
await new Promise((painted) => setTimeout(painted, 30));
showView(viewIn(location.hash));
performance.mark("drawn");
document.body.dataset.ready = "true";
