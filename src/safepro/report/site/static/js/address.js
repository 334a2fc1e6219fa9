// The URL's fragment holds a view's whole state: #view/item?facet=value&facet=value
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
