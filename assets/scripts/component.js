// The page as a Panel component: in a notebook, in another app, or under `panel serve`.

import {connect} from "./connection.js"
import {startPage} from "./page.js"

export function render({model, el}) {
  if (!model.embedded) document.head.insertAdjacentHTML("beforeend", '<meta name="viewport" content="width=device-width, initial-scale=1">')
  connect(startPage(el, model.shell, (message) => model.send_msg(message), model.embedded || null), model)
}
