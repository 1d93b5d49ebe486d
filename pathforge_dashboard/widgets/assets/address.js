// Return the path that the pages' names follow. A proxy can make it differ from the server's.
function basePath(page) {
  const { pathname } = window.location;
  const base = page === "runs" ? pathname : pathname.replace(/[^/]*\/?$/, "");
  return (window.dashboardBasePath ??= base.replace(/\/?$/, "/"));
}
