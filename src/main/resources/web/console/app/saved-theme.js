// Not a module, so that it runs before the first paint.
try {
  const theme = localStorage.getItem("millrace.theme");
  if (theme) document.documentElement.dataset.theme = theme;
} catch {
  // Where storage is forbidden, the system's theme applies.
}
