// Starts the page, and follows its links.

function segmentNamedBy(hash) {
  try {
    return decodeURIComponent(hash.slice(SEGMENT_LINK.length));
  } catch {
    return hash; // A link that was cut short in the middle of an escape.
  }
}

function follow(hash) {
  if (!hash.startsWith(SEGMENT_LINK)) return byId(hash.slice(1))?.scrollIntoView();
  const name = segmentNamedBy(hash);
  showSegment(segmentByName.get(name) ?? OVERALL);
  if (!segmentByName.has(name)) notify(`${name} is not in this file, so this is the overall segment.`);
  byId("detail").scrollIntoView();
  byId("detail-title").focus({ preventScroll: true });
}

function startLinks() {
  addEventListener("hashchange", () => (location.hash ? follow(location.hash) : showSegment(OVERALL)));
  document.addEventListener("click", (event) => {
    const hash = event.target.closest("a")?.getAttribute("href");
    // In a notebook's frame a link would load the notebook itself; a repeated one fires no event.
    if (hash && (location.protocol === "about:" || hash === location.hash)) {
      event.preventDefault();
      follow(hash);
    }
  });
}

/** Paper cannot be unfolded. */
function startPrinting() {
  let folded = [];
  addEventListener("beforeprint", () => {
    folded = [...document.querySelectorAll("details:not([open])")];
    for (const part of folded) part.open = true;
  });
  addEventListener("afterprint", () => {
    for (const part of folded) part.open = false;
  });
}

document.body.classList.add("live");
startSegmentTable();
startHeatMap();
startReadout();
startLinks();
startPrinting();
performance.mark("usable");
await new Promise((painted) => setTimeout(painted, 30));
if (!location.hash.startsWith(SEGMENT_LINK)) showSegment(detail.segment);
if (location.hash) follow(location.hash);
performance.mark("drawn");
document.body.dataset.ready = "true";
