// Joins a page to its Panel component, and so to a websocket or a notebook's kernel.

export function connect({link, root, notices}, model) {
  // The server says "stale" when a program has set one of the component's parameters.
  model.on("msg:custom", (text) => (text === "stale" ? link.send({set: {}}) : link.receive(JSON.parse(text))))
  model.document.on_event("connection_lost", () => {
    root.classList.add("lost")
    notices.alarm("The connection to the server was lost. Your settings are kept: reload once the server is back. ")
    root.querySelector(".alarm").insertAdjacentHTML("beforeend", '<button type="button" data-tool="reload">Reload</button>')
  })
}
