// The URL's fragment holds a view's whole state: #view/item?facet=value&q=search&at=place
"use strict";

function currentAddress() {
  const [, view, item, query] = location.hash.match(/^#?([^/?]*)\/?([^?]*)\??(.*)$/);
  return { view: view || "overview", item, query: new URLSearchParams(query) };
}

function addressOf(view, item = "", query = "") {
  return `#${view}${item && `/${item}`}${String(query) && `?${query}`}`;
}

// Returns a copy of the query with these facets set. An empty value removes the facet.
function changed(query, facets) {
  const copy = new URLSearchParams(query);
  for (const [facet, value] of Object.entries(facets)) {
    if (value) copy.set(facet, value);
    else copy.delete(facet);
  }
  return copy;
}

// A place is a range in one of a page's texts, written as source:start-end, or a source alone.
function placeOf(query) {
  if (!query.get("at")) return null;
  const [, source, start = 0, end = 0] = query.get("at").match(/^(.*?)(?::(\d+)-(\d+))?$/s);
  return { source, start: Number(start), end: Number(end) };
}

function addressOfPlace({ source, start, end }) {
  const { view, item, query } = currentAddress();
  const at = end ? `${source}:${start}-${end}` : source;
  return addressOf(view, item, changed(query, { at })).replaceAll("%3A", ":");
}
