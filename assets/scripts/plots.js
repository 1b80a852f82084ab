// Puts the server's empty Bokeh plots on the page and writes numbers into them.

function shortNumber(value, digits) {
  const size = Math.abs(value)
  if (size === 0) return "0"
  let text = size.toLocaleString("en", {maximumSignificantDigits: digits})
  if (size < 0.99e-4 || size >= 1e7) {
    const [front, power] = size.toExponential(digits - 1).split("e")
    const raised = [...String(Number(power))].map((c) => (c === "-" ? "⁻" : "⁰¹²³⁴⁵⁶⁷⁸⁹"[c])).join("")
    text = `${Number(front) === 1 ? "" : `${Number(front)}×`}10${raised}`
  }
  return value < 0 ? `−${text}` : text
}

// Bokeh's ticks carry rounding error, so a tick that is tiny beside its neighbours on a linear axis is 0.
window.iglassTick = (tick, ticks) => {
  const isZero = ticks[0] <= 0 && Math.abs(tick) < 1e-9 * Math.abs(ticks.at(-1) - ticks[0])
  return isZero ? "0" : shortNumber(tick, 12)
}

function bytesOf(base64) {
  const text = atob(base64), bytes = new Uint8Array(text.length)
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i)
  return bytes
}

window.iglassTip = (source, index) => {
  const {tips, label, axes} = source.hover
  if (tips.length) return tips[index]
  const lines = ["x", "y"]
    .filter((name) => source.data[name] && axes[name])
    .map((name) => `${axes[name]}: ${shortNumber(source.data[name][index], 5)}`)
  return [label, ...lines].filter(Boolean).join("\n")
}

class Plot {
  constructor(json, onClick) {
    this.host = document.createElement("div")
    this.host.className = "plot"
    this.axes = {}
    this.document = Bokeh.require("document").Document.from_json(JSON.parse(json))
    this.models = new Map([...this.document.all_models].map((model) => [model.name, model]))
    const [plot] = this.document.roots()
    plot.on_event("tap", ({x, y}) => onClick(x, y))
    this.watcher = new ResizeObserver(([{contentRect}]) => {
      for (const layer of plot.renderers) layer.visible = contentRect.width >= layer.tags[0]
      this.size = {x: contentRect.width, y: contentRect.height}
      this.showLabels()
      this.fitTicks()
    })
    this.watcher.observe(this.host)
  }

  show() {
    this.views ??= Bokeh.embed.add_document_standalone(this.document, this.host)
  }

  async remove() {
    this.watcher.disconnect()
    this.host.remove()
    for (const view of [...((await this.views)?.roots ?? [])]) view.remove()
    for (const root of this.document.roots()) delete Bokeh.index[root.id]
    Bokeh.documents.splice(Bokeh.documents.indexOf(this.document), 1)
  }

  // A label that is too long for a low plot has its unit on a second line.
  showLabels() {
    const {x = "", y = ""} = this.axes, axis = this.models.get("y-axis")
    const needed = parseFloat(axis.axis_label_text_font_size) * (0.56 * y.length + 3.5)
    axis.axis_label = needed > this.size?.y ? y.replace(/ \((?=.*\)$)/, "\n(") : y
    this.models.get("x-axis").axis_label = x
  }

  // Where every tick must keep its name, the names shrink until they no longer touch.
  fitTicks() {
    for (const name of ["x", "y"]) {
      const axis = this.models.get(`${name}-axis`), {start, end} = this.models.get(`${name}-range`)
      if (!this.size || !axis.tags.length) continue
      const ticks = axis.ticker.ticks.toSorted((a, b) => a - b), [full] = axis.tags
      const gap = Math.min(...ticks.slice(1).map((tick, i) => tick - ticks[i])) / Math.abs(end - start)
      axis.major_label_text_font_size = `${Math.min(full, Math.max(8, Math.floor(gap * (this.size[name] - {x: 9, y: 5}[name] * full))))}px`
    }
  }

  update(parts) {
    for (const [name, part] of Object.entries(parts)) {
      const model = this.models.get(name)
      if (name.endsWith("-range")) {
        model.setv({start: part[0], end: part[1]})
      } else if (name.endsWith("-axis")) {
        this.axes[name[0]] = part.label
        this.showLabels()
        if (part.ticks) {
          // The formatter reads these names. As Bokeh's label overrides, a name such as $$x$$ would be typeset as TeX.
          model.ticker.names = new Map(part.ticks)
          model.ticker.setv({ticks: part.ticks.map(([at]) => at)}, {check_eq: false})
        }
      } else if (name.startsWith("layer-")) {
        const data = {}
        for (const [column, packed] of Object.entries(part.columns)) data[column] = new Float64Array(bytesOf(packed).buffer)
        const length = Object.values(data)[0].length
        data.color = Array.isArray(part.color) ? part.color : Array(length).fill(part.color)
        if (part.tips.length || !length) data.tip = part.tips
        model.hover = {tips: part.tips, label: part.label, axes: this.axes}
        model.data = data
      }
    }
    this.fitTicks()
  }
}

// Keeps one plot for each figure of the frame, in the slot that bears its name.
function showPlots(root, plots, figures, send) {
  for (const [name, plot] of plots) {
    if (!figures[name] || figures[name].document) {
      plot.remove()
      plots.delete(name)
    }
  }
  for (const [name, parts] of Object.entries(figures)) {
    const slot = root.querySelector(`[data-plot="${name}"]`)
    if (parts.document) {
      plots.set(name, new Plot(parts.document, (x, y) => plots.get(name).host.closest(".clickable") && send({click: name, x, y})))
    }
    const plot = plots.get(name)
    plot.alt = parts.alt ?? plot.alt
    slot.ariaLabel = plot.alt
    plot.update(parts)
    if (plot.host.parentNode !== slot) slot.append(plot.host)
    plot.show()
  }
}
