// Joins the page to Panel's websocket, or to a notebook's kernel.

export function render({model, el}) {
  if (model.address === null) {
    document.body.style.margin = "0"
    document.head.insertAdjacentHTML("beforeend", '<meta name="viewport" content="width=device-width, initial-scale=1">')
  }
  const {link, root, alarm} = startPage(el, model.shell, (message) => model.send_msg(message), model.address)
  model.on("msg:custom", (text) => link.receive(JSON.parse(text)))
  model.document.on_event("connection_lost", () => {
    root.classList.add("lost")
    alarm("The connection to the server was lost. Your settings are in the address: once the server is back, reload. ")
    root.querySelector(".alarm").insertAdjacentHTML("beforeend", '<button type="button" data-tool="reload">Reload</button>')
  })
}
