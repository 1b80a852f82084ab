// Stands in for the server in a saved page: it answers with the nearest of the frames in `saved`.

const stops = Object.keys(saved.frames).sort((a, b) => a - b), documents = {}
const each = (object, change) => Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]))
const unpooled = (parts) => each(parts, (index) => JSON.parse(saved.pool[index]))
let current = saved.first, regions = {}

function answer(message) {
  const wanted = Number(message.set?.[saved.slider] ?? current)
  current = stops.reduce((best, stop) => (Math.abs(stop - wanted) < Math.abs(best - wanted) ? stop : best))
  const frame = saved.frames[current], before = regions
  regions = frame.regions
  const plots = each(frame.plots, ({document, ...parts}, name) => {
    const known = documents[name] === document
    documents[name] = document
    return unpooled(known ? parts : {document, ...parts})
  })
  for (const name in documents) if (!plots[name]) delete documents[name]
  link.receive({
    page: frame.page,
    regions: unpooled(Object.fromEntries(Object.entries(regions).filter(([name, index]) => before[name] !== index))),
    controls: each(frame.controls, (control, key) => ({...control, value: control.value ?? undefined, stops})),
    plots,
    progress: null,
  })
  for (const input of root.querySelectorAll(`.control:not([data-key="${saved.slider}"]) :is(input, select, textarea)`)) {
    input.disabled = true
  }
}

const {link, root} = startPage(document.getElementById("view"), saved.shell, (message) => setTimeout(answer, 0, message), "")
root.classList.replace("embedded", "offline")
