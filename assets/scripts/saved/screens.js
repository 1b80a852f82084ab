// What a saved view and a saved lesson share: the stored screens, and replies like the server's.

import {readNumber} from "./numbers.js"

export const saved = JSON.parse(document.getElementById("saved").textContent)

// An entry is a value in a list of one, or an object that holds the numbers of other entries.
const pool = JSON.parse(document.getElementById("pool").textContent)
const mapValues = (object, change) => Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]))
const differing = (parts, before = {}) => Object.fromEntries(Object.entries(parts).filter(([name, number]) => before[name] !== number))
const stopsOf = (track) => Object.keys(track.screens).sort((a, b) => a - b)

export const partOf = (number, key) => pool[number][key]

export function unpooled(number) {
  return Array.isArray(pool[number]) ? structuredClone(pool[number][0]) : mapValues(pool[number], unpooled)
}

// Answers the page in place of a server. Like the server, it sends only the parts that the page lacks.
export class StandIn {
  constructor({link, root}) {
    Object.assign(this, {link, root, regions: {}, plots: {}, words: {}, controls: {}})
  }

  // The stored stop nearest to what the message asks. A slider sends a value as a link has it, and a box in the unit on show.
  nearestStop(track, stop, {set, typed}) {
    const text = set?.[track.slider]?.trim(), wanted = text ? readNumber(text) : null
    if (wanted === null) return stop
    const factor = typed ? this.controls[track.slider].factor : 1, distance = (stop) => Math.abs(factor * stop - wanted)
    return stopsOf(track).reduce((best, stop) => (distance(stop) < distance(best) ? stop : best))
  }

  // `screen` is a number in the pool, and `words` are further regions.
  reply(track, screen, page, words = {}) {
    const regions = pool[partOf(screen, "regions")], plots = mapValues(pool[partOf(screen, "plots")], (number) => pool[number])
    const fresh = (parts, name) => (this.plots[name]?.document === parts.document ? differing(parts, this.plots[name]) : parts)
    const controls = unpooled(partOf(screen, "controls"))
    if (track.slider) controls[track.slider].stops = stopsOf(track)
    const reply = {
      page,
      regions: {...mapValues(differing(regions, this.regions), unpooled), ...differing(words, this.words)},
      controls,
      plots: mapValues(plots, (parts, name) => mapValues(fresh(parts, name), unpooled)),
      progress: null,
    }
    Object.assign(this, {regions, plots, words, controls})
    this.link.receive(reply)
    this.fixControls(track)
  }

  fixControls({slider}) {
    for (const control of this.root.querySelectorAll(".control")) {
      const fixed = control.dataset.key !== slider
      control.classList.toggle("fixed", fixed)
      for (const input of control.querySelectorAll("input, select, textarea")) input.disabled = fixed
    }
  }
}
