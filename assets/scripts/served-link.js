// The Panel component of a page that served.js has already started.

export function render({model}) {
  window.iglassConnect({model})
}
