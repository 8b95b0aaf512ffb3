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
    if (detail.segment !== undefined) drawSegmentCharts();
    for (const table of document.querySelectorAll(".scroll table:not(#heat-table, #slice-table)")) fitToPaper(table);
  };
  addEventListener("beforeprint", () => layOut(true));
  addEventListener("afterprint", () => layOut(false));
}

document.body.classList.add("live");
startSegmentTable();
showTableOf(viewIn(location.hash));
startHeatMap();
startGroups();
startReadout();
startTrend();
startDetail();
startPictures();
startLinks();
startPrinting();
performance.mark("usable");
await new Promise((painted) => setTimeout(painted, 30));
showView(viewIn(location.hash));
performance.mark("drawn");
document.body.dataset.ready = "true";
