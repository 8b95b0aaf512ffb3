// Keeps the view in the address, so that a link, a reload and Back all lead to the same place.

// A notebook's frame has no address of its own: a link there would load the notebook itself.
const hasAddress = location.protocol !== "about:";
// The segment and the model as the address names them, and the section that the reader went to.
const place = { segment: "", model: "", at: "" };
// By id, the controls that the address keeps, each with its first value and what it redraws.
const keptControls = new Map();

const readControl = (control) => (control.type === "checkbox" ? (control.checked ? "on" : "") : control.value);

function setControl(control, value, initial) {
  if (control.type === "checkbox") control.checked = Boolean(value);
  else control.value = value ?? initial;
  if (control.selectedIndex === -1) control.value = initial;
}

/** Call it once the control has its options. `section` is where a reload then comes back to. */
function keepControl(id, section, redraw) {
  keptControls.set(id, { initial: readControl(byId(id)), redraw });
  byId(id).addEventListener("input", () => {
    redraw();
    keepAddress(section);
  });
}

function currentView() {
  const values = [...keptControls.keys()].map((id) => [id, readControl(byId(id))]);
  const changed = values.filter(([id, value]) => value !== keptControls.get(id).initial);
  const page = tableState.page ? tableState.page + 1 : "";
  const { at, ...shown } = place;
  return { ...shown, ...Object.fromEntries(changed), ticks: ticksAsText(), sort: tableState.sort, page, at };
}

/** `#about` is short for `#at=about`, and a segment alone leads to its curves. */
function viewIn(hash) {
  if (!hash.includes("=")) return { at: hash.slice(1) };
  const view = Object.fromEntries(new URLSearchParams(hash.slice(1)));
  return view.segment ? { at: "detail", model: "", ...view } : { at: "", ...view };
}

function addressOf(view) {
  const isImplied = (key, value) => key === "at" && value === "detail" && view.segment;
  const parts = Object.entries(view).filter(([key, value]) => value && !isImplied(key, value));
  return `#${parts.map(([key, value]) => `${key}=${encodeURIComponent(value)}`).join("&")}`;
}

function keepAddress(section) {
  place.at = section;
  if (hasAddress) history.replaceState(null, "", addressOf(currentView()));
}

/** Everything but the chosen segment, whose charts take longer. */
function showControlsOf(view) {
  for (const [id, { initial, redraw }] of keptControls) {
    const before = readControl(byId(id));
    setControl(byId(id), view[id], initial);
    if (readControl(byId(id)) !== before) redraw();
  }
  tableState.sort = view.sort ?? "";
  refreshSegmentTable(Math.floor(view.page) - 1);
}

function showView(view) {
  Object.assign(place, { segment: view.segment ?? "", model: view.model ?? "", at: view.at });
  showControlsOf(view);
  const isGone = place.segment && !segmentByName.has(place.segment);
  const remark = isGone ? `${place.segment} is not in this file, so this is the overall segment.` : "";
  showSegment(segmentByName.get(place.segment) ?? OVERALL, settings.models.indexOf(place.model), view.ticks ?? "", remark);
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
  // A link to a list of segments shows all of that list, and a link to a model shows that model.
  const cleared = wanted.show ? { search: "", segmentation: "", page: "" } : {};
  const ticks = ticksAsText(settings.models.indexOf(wanted.model));
  const view = { ...currentView(), ticks, ...cleared, ...wanted };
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
