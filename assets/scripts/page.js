// The page: it shows the server's frames and sends back what the visitor does. It holds no science.

// Keeps one message in flight. Slider moves that wait are merged, so the last position always wins.
class Link {
  constructor(post, onFrame, onBusy) {
    Object.assign(this, {post, onFrame, onBusy, queue: [], flying: null})
  }

  send(message) {
    return new Promise((resolve) => {
      const last = this.queue.at(-1)
      const sameKeys = message.set && last?.message.set && `${Object.keys(last.message.set)}` === `${Object.keys(message.set)}`
      if (sameKeys) Object.assign(last, {message, waiting: [...last.waiting, resolve]})
      else this.queue.push({message, waiting: [resolve]})
      this.next()
    })
  }

  next() {
    if (!this.flying && (this.flying = this.queue.shift())) this.post(this.flying.message)
    this.onBusy(Boolean(this.flying))
  }

  // A frame may replace a button, so it waits while one is held down: the click would be lost.
  hold(held) {
    const late = this.late
    Object.assign(this, {held, late: null})
    if (late) this.receive(late)
  }

  receive(frame) {
    if (this.held) return void (this.late = frame)
    const {message, waiting} = this.flying
    try {
      this.onFrame(frame, message, new Set(this.queue.flatMap((entry) => Object.keys(entry.message.set ?? {}))))
    } finally {
      this.flying = null
      for (const resolve of waiting) resolve(frame)
      this.next()
    }
  }
}

function showRegions(root, regions, changed) {
  const focused = root.getRootNode().activeElement
  const twin = focused?.id ? `#${CSS.escape(focused.id)}` : focused?.dataset.set && `[data-set="${CSS.escape(focused.dataset.set)}"]`
  Object.assign(regions, changed)
  const fill = (parent, fresh) => {
    for (const region of parent.querySelectorAll("[data-region]")) {
      const name = region.dataset.region
      if (region.isConnected && (fresh || name in changed)) {
        region.innerHTML = regions[name] ?? ""
        fill(region, true)
      }
    }
  }
  fill(root, false)
  if (focused && !focused.isConnected) {
    const heir = (twin && root.querySelector(twin)) || root.querySelector("#onward") || root.querySelector("h1")
    heir?.focus({preventScroll: true})
  }
}

function closeMenu(menu) {
  if (menu.matches(":focus-within")) menu.querySelector("summary").focus()
  menu.open = false
}

// A clicker goes through the whole of a tall board before it moves on. Returns whether there was more to see.
function scrollOn(element, step) {
  const left = step > 0 ? element.scrollHeight - element.clientHeight - element.scrollTop : element.scrollTop
  if (left > 40) element.scrollBy(0, step * element.clientHeight)
  return left > 40
}

function save({name, content}) {
  const url = URL.createObjectURL(new Blob([bytesOf(content)]))
  Object.assign(document.createElement("a"), {href: url, download: name}).click()
  setTimeout(() => URL.revokeObjectURL(url), 60000)
}

// `post` carries a message to the server. `address` is null where the page owns the browser's address.
function startPage(parent, shell, post, address) {
  parent.innerHTML = shell
  const root = parent.firstElementChild, regions = {}, controls = {}, plots = new Map(), ownsTab = address === null
  const alarm = (text) => (root.querySelector(".alarm").textContent = text)
  let page = {}, paused = false
  root.classList.toggle("embedded", !ownsTab)

  function showProgress(progress) {
    const status = root.querySelector(".status")
    root.classList.toggle("working", progress !== null)
    if (progress === null) status.firstElementChild.removeAttribute("value")
    else status.firstElementChild.value = progress
    status.querySelector("span").textContent = progress === null ? "Computing" : `${paused ? "Stopped at " : ""}${Math.floor(100 * progress)}%`
    status.querySelector("button").textContent = paused ? "Resume" : "Stop"
  }

  function showAddress(before) {
    const place = (query) => ["view", "show", "lesson", "step"].map((key) => new URLSearchParams(query).get(key)).join()
    const moved = before !== undefined && place(location.search) !== place(page.address)
    clearTimeout(showAddress.timer)
    const write = () => {
      showAddress.last = performance.now()
      history[moved ? "pushState" : "replaceState"]({unmoved: page.unmoved}, "", `?${page.address}`)
    }
    // Browsers refuse more than a few address changes a second.
    const wait = moved ? 0 : (showAddress.last ?? -Infinity) + 150 - performance.now()
    if (wait > 0) showAddress.timer = setTimeout(write, wait)
    else write()
  }

  function onFrame(frame, message, waiting) {
    const before = page
    page = frame.page
    if (!message.more) paused = false
    if (message.step) root.querySelector("main").scrollTop = 0
    root.dataset.theme = page.theme
    root.classList.toggle("present", page.present)
    root.classList.toggle("guided", Boolean(page.guided))
    root.classList.toggle("veiled", Boolean(page.veiled))
    showRegions(root, regions, frame.regions)
    showControls(root, Object.assign(controls, frame.controls), waiting)
    showPlots(root, plots, frame.plots, (message) => link.send(message))
    showProgress(frame.progress)
    if (ownsTab) {
      document.title = `${page.title} · iGLASS Explorer`
      if (page.address !== before.address || `${page.unmoved}` !== `${before.unmoved}`) showAddress(message.back ? undefined : before.address)
    }
    if (frame.download) save(frame.download)
    // After a move, long work waits a moment: the picture is painted first, and a drag never queues behind it.
    clearTimeout(onFrame.timer)
    const more = () => frame.progress !== null && !paused && !link.queue.length && link.send({more: true})
    if (message.more) more()
    else onFrame.timer = setTimeout(() => link.flying || more(), 60)
  }

  const link = new Link(post, onFrame, (busy) => (root.ariaBusy = busy))
  const tools = {
    theme: () => link.send({set: {theme: page.theme === "dark" ? "light" : "dark"}}),
    present: () => link.send({set: {present: page.present ? "0" : "1"}}),
    reset: () => link.send({reset: true}),
    pin: () => link.send({pin: true}),
    unpin: () => link.send({pin: false}),
    reload: () => location.reload(),
    pause() {
      paused = !paused
      if (!paused) link.send({more: true})
    },
    async link(button) {
      await link.send({set: {}}) // a value that was just typed may still be on its way
      const url = `${ownsTab ? location.origin + location.pathname : ""}?${page.address}`
      if (!navigator.clipboard) return prompt("Copy this link", url) // browsers keep the clipboard from plain http
      await navigator.clipboard.writeText(url).then(() => (button.textContent = "Copied"), () => prompt("Copy this link", url))
      setTimeout(() => (button.textContent = "Copy link"), 1500)
    },
  }

  root.addEventListener("click", ({target}) => {
    const button = target.closest("button"), data = button?.dataset ?? {}
    if (button && !root.classList.contains("lost")) alarm("")
    if (data.set) link.send({set: JSON.parse(data.set)})
    else if (data.go !== undefined) link.send({open: data.go})
    else if (data.action) link.send({action: data.action})
    else if (data.press) link.send({press: data.press})
    else if (data.export) link.send({export: data.export, figure: data.figure})
    else if (data.save !== undefined) link.send({save: data.save})
    else if (data.step) link.send({step: Number(data.step)})
    else if (data.tool) tools[data.tool](button)
    for (const menu of root.querySelectorAll(".menu[open]")) if (button || !menu.contains(target)) closeMenu(menu)
  })
  root.addEventListener("pointerdown", ({target, button}) => link.hold(button === 0 && Boolean(target.closest("button"))))
  for (const type of ["pointerup", "pointercancel", "blur"]) addEventListener(type, () => setTimeout(() => link.hold(false)))
  // While presenting, the arrow keys go back to the steps once the mouse lets go of a slider.
  root.addEventListener("pointerup", ({target}) => page.present && target.type === "range" && target.blur())
  const reveal = () => link.send({reveal: root.querySelector("#guess")?.value ?? ""})
  root.addEventListener("submit", (event) => {
    event.preventDefault()
    reveal()
  })
  ;(ownsTab ? document : root).addEventListener("keydown", (event) => {
    const typing = event.composedPath()[0].matches?.("input, select, textarea") && !event.key.startsWith("Page")
    const step = {ArrowRight: 1, PageDown: 1, ArrowLeft: -1, PageUp: -1}[event.key]
    const menu = root.querySelector(".menu[open]")
    if (event.key === "Escape" && menu) closeMenu(menu)
    else if (event.key === "Escape" && page.present) tools.present()
    if (step && !typing && !event.altKey && !event.metaKey && (page.present || page.guided)) {
      event.preventDefault()
      if (step > 0 && root.querySelector("#guess")?.value) reveal()
      else if (!(page.present && !page.veiled && scrollOn(root.querySelector("main"), step))) link.send({step})
    }
  })
  watchControls(root, link, alarm)
  if (ownsTab) addEventListener("popstate", () => link.send({open: location.search, back: true, ...history.state}))
  const dark = matchMedia("(prefers-color-scheme: dark)").matches
  link.send({open: address ?? location.search, blank: true, dark, ...(ownsTab && history.state)})
  return {link, root, alarm}
}
