// Return the path that the pages' names follow. A proxy can make it differ from the server's.
function basePath(page) {
  const { pathname } = window.location;
  const base = page === "runs" ? pathname : pathname.replace(/[^/]*\/?$/, "");
  return (window.dashboardBasePath ??= base.replace(/\/?$/, "/"));
}

// Change the URL's parameters, and with "/" its page. Streamlit follows the URL.
function go({ "/": page, ...changes }) {
  const url = new URL(window.location.href);
  if (page !== undefined) url.pathname = window.dashboardBasePath + page;
  if (page !== undefined) window.awaitsGallery = false;
  for (const [name, value] of Object.entries(changes)) {
    url.searchParams.delete(name);
    for (const each of [value ?? []].flat().filter(Boolean)) url.searchParams.append(name, each);
  }
  if (url.href === window.location.href) return;
  window.history.pushState({}, "", url);
  window.dispatchEvent(new PopStateEvent("popstate"));
}
