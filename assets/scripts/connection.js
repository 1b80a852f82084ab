// Joins the page to Panel's websocket, or to a notebook's kernel.

import {startPage} from "./page.js"

export function render({model, el}) {
  if (!model.embedded) {
    document.body.style.margin = "0"
    document.head.insertAdjacentHTML("beforeend", '<meta name="viewport" content="width=device-width, initial-scale=1">')
  }
  const {link, root, notices} = startPage(el, model.shell, (message) => model.send_msg(message), model.embedded || null)
  // The server says "stale" when a program has set one of the component's parameters.
  model.on("msg:custom", (text) => (text === "stale" ? link.send({set: {}}) : link.receive(JSON.parse(text))))
  model.document.on_event("connection_lost", () => {
    root.classList.add("lost")
    notices.alarm("The connection to the server was lost. Your settings are kept: reload once the server is back. ")
    root.querySelector(".alarm").insertAdjacentHTML("beforeend", '<button type="button" data-tool="reload">Reload</button>')
  })
}
