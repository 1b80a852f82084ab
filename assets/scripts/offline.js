// Stands in for the server in a saved page: it answers with the nearest of the saved screens.

import {startPage} from "./page.js"

const saved = JSON.parse(document.getElementById("saved").textContent)
const savedStops = Object.keys(saved.screens).sort((a, b) => a - b)
const mapValues = (object, change) => Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]))
const unpooled = (parts) => mapValues(parts, (index) => JSON.parse(saved.pool[index]))
const differing = (parts, before = {}) => Object.fromEntries(Object.entries(parts).filter(([name, index]) => before[name] !== index))
let savedStop = saved.first, savedScreen = {regions: {}, plots: {}}

// A slider sends a value as a link has it, and a box sends one in the unit on show.
function nearestStop({set, typed}) {
  const text = set?.[saved.slider]?.trim(), wanted = text ? Number(text) : NaN
  const valueAt = (stop) => (typed ? unpooled(saved.screens[stop].controls)[saved.slider].factor : 1) * stop
  const distance = (stop) => Math.abs(valueAt(stop) - wanted)
  return Number.isNaN(wanted) ? savedStop : savedStops.reduce((best, stop) => (distance(stop) < distance(best) ? stop : best))
}

// Like the server, it sends only the parts that the page lacks.
function answerOffline(message) {
  const before = savedScreen
  savedStop = nearestStop(message)
  savedScreen = saved.screens[savedStop]
  const plot = (parts, name) => (before.plots[name]?.document === parts.document ? differing(parts, before.plots[name]) : parts)
  const controls = unpooled(savedScreen.controls)
  if (saved.slider) controls[saved.slider].stops = savedStops
  savedPage.link.receive({
    page: savedScreen.page,
    regions: unpooled(differing(savedScreen.regions, before.regions)),
    controls,
    plots: mapValues(savedScreen.plots, (parts, name) => unpooled(plot(parts, name))),
    progress: null,
  })
  for (const input of savedPage.root.querySelectorAll(`.control:not([data-key="${saved.slider}"]) :is(input, select, textarea)`)) {
    input.disabled = true
  }
}

const savedPage = startPage(document.getElementById("view"), saved.shell, (message) => setTimeout(answerOffline, 0, message), "")
savedPage.root.classList.replace("embedded", "offline")
savedPage.root.querySelector(".brand").disabled = true
