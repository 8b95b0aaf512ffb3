// Keeps the view in the address, so that a link, a reload and Back all lead to the same place.

// A notebook's frame has no address of its own: a link there would load the notebook itself.
const hasAddress = location.protocol !== "about:";
// The segment as the address names it, and the section that the reader went to.
const place = { segment: "", at: "" };

function currentView() {
  const controls = CONTROLS.map((id) => [id, byId(id).value]);
  const page = tableState.page ? tableState.page + 1 : "";
  return { segment: place.segment, ...Object.fromEntries(controls), sort: tableState.sort, page, at: place.at };
}

/** `#about` is short for `#at=about`, and a segment alone leads to its curves. */
function viewIn(hash) {
  if (!hash.includes("=")) return { at: hash.slice(1) };
  const view = Object.fromEntries(new URLSearchParams(hash.slice(1)));
  return { at: view.segment ? "detail" : "", ...view };
}

function addressOf(view) {
  const isImplied = (key, value) => key === "at" && value === "detail" && view.segment;
  const parts = Object.entries(view).filter(([key, value]) => value && !isImplied(key, value));
  return `#${parts.map(([key, value]) => `${key}=${encodeURIComponent(value)}`).join("&")}`;
}

/** After a change to the table, a reload comes back to the table. */
function keepAddress() {
  place.at = "segments";
  if (hasAddress) history.replaceState(null, "", addressOf(currentView()));
}

function showTableOf(view) {
  for (const id of CONTROLS) {
    byId(id).value = view[id] ?? "";
    if (byId(id).selectedIndex === -1) byId(id).value = "";
  }
  tableState.sort = view.sort ?? "";
  refreshSegmentTable(Math.floor(view.page) - 1);
}

function showView(view) {
  Object.assign(place, { segment: view.segment ?? "", at: view.at });
  showTableOf(view);
  const isGone = place.segment && !segmentByName.has(place.segment);
  const remark = isGone ? `${place.segment} is not in this file, so this is the overall segment.` : "";
  showSegment(segmentByName.get(place.segment) ?? OVERALL, remark);
  const section = view.at && byId(view.at);
  if (!section) return;
  section.scrollIntoView();
  section.querySelector("[tabindex='-1']")?.focus({ preventScroll: true });
}

/** Tables are drawn anew, so a link is remembered by its section and its place among its twins. */
const twinsOf = (within, href) =>
  [...byId(within).querySelectorAll("a")].filter((link) => link.getAttribute("href") === href);

function follow(link) {
  const href = link.getAttribute("href");
  const wanted = viewIn(href);
  // A link to a list of segments shows all of that list.
  const cleared = wanted.show ? { search: "", segmentation: "", page: "" } : {};
  const view = { ...currentView(), ...cleared, ...wanted };
  if (hasAddress) {
    const within = link.parentElement.closest("[id]").id;
    history.replaceState({ within, href, twin: twinsOf(within, href).indexOf(link) }, "");
    history.pushState(null, "", addressOf(view));
  }
  showView(view);
}

function startLinks() {
  addEventListener("popstate", ({ state }) => {
    showView(viewIn(location.hash));
    if (state) twinsOf(state.within, state.href)[state.twin]?.focus();
  });
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#']");
    if (!link || (hasAddress && (event.ctrlKey || event.metaKey || event.shiftKey))) return;
    event.preventDefault();
    follow(link);
  });
}
