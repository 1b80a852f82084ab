// Reads the sidebar's inputs and shows the server's values in them.

const UPLOAD_PIECE = 2 ** 20

function showValue(control, text) {
  const slider = control.querySelector("[type=range]")
  if (slider) {
    const gaps = control.stops.map((stop) => Math.abs(stop - text))
    slider.max = gaps.length - 1
    slider.value = gaps.indexOf(Math.min(...gaps))
    slider.ariaValueNow = slider.ariaValueText = text
  }
  const field = control.querySelector("[id^=set-]")
  if (field.type === "checkbox") field.checked = text === "1"
  else if (field.type === "file") control.querySelector(".files").textContent = text
  else if (!field.typing && field.value !== text) field.value = text
}

// `waiting` has the keys whose newer values the server has not seen yet.
function showControls(root, controls, waiting) {
  for (const [key, {hidden, idle, value, stops}] of Object.entries(controls)) {
    const control = root.querySelector(`.control[data-key="${key}"]`)
    if (!control) continue
    control.hidden = hidden
    control.stops = stops
    control.classList.toggle("idle", Boolean(idle))
    control.title = idle ? "This has no effect on what is shown" : ""
    if (value !== undefined && !waiting.has(key)) showValue(control, value)
  }
}

function base64Of(blob) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader()
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "")
    reader.onerror = () => reject(reader.error)
    reader.readAsDataURL(new Blob([blob]))
  })
}

// A websocket message has a size limit, so files travel in pieces.
async function upload(key, files, link, tell) {
  const total = files.reduce((sum, file) => sum + file.size, 0)
  let pieces = [], size = 0, first = true, sent = 0
  for (const file of files) {
    for (let start = 0; start === 0 || start < file.size; start += UPLOAD_PIECE) {
      const piece = file.slice(start, start + UPLOAD_PIECE)
      pieces.push([file.name, await base64Of(piece), start === 0])
      size += piece.size + file.name.length
      sent += piece.size
      if (size >= UPLOAD_PIECE) {
        tell(`Uploading: ${Math.floor((100 * sent) / total)}%`)
        if ((await link.send({upload: key, pieces, first, last: false})).refused) return
        ;[pieces, size, first] = [[], 0, false]
      }
    }
  }
  await link.send({upload: key, pieces, first, last: true})
}

function watchControls(root, link, alarm) {
  root.addEventListener("input", ({target}) => {
    const control = target.closest(".control")
    if (control && target.type === "range") {
      const text = control.stops[target.value]
      showValue(control, text)
      link.send({set: {[control.dataset.key]: text}})
    } else {
      target.typing = true
    }
  })
  root.addEventListener("focusout", ({target}) => (target.typing = false))
  root.addEventListener("change", ({target}) => {
    const key = target.closest(".control")?.dataset.key
    target.typing = false
    if (!key || target.type === "range") return
    if (target.type === "file") {
      const files = [...target.files]
      target.value = ""
      if (files.reduce((sum, file) => sum + file.size, 0) > target.dataset.limit) alarm(target.dataset.refusal)
      else if (files.length) upload(key, files, link, alarm).then(() => alarm(""), (error) => alarm(`The file could not be read: ${error.message}`))
    } else if (target.value.length > target.dataset.limit) {
      target.typing = true
      alarm(`That text has more than ${Number(target.dataset.limit).toLocaleString("en")} characters, the most that this box takes.`)
    } else {
      link.send({set: {[key]: target.type === "checkbox" ? String(Number(target.checked)) : target.value}})
    }
  })
}
