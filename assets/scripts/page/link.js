// Keeps one message in flight. Slider moves that wait are merged, so the last position always wins.

const keysOf = (message) => Object.keys(message.set ?? {})

export class Link {
  constructor(post, onReply, onBusy) {
    Object.assign(this, {post, onReply, onBusy, queue: [], flying: null})
  }

  send(message) {
    return new Promise((resolve) => {
      const last = this.queue.at(-1)
      const sameKeys = message.set && last?.message.set && `${keysOf(last.message)}` === `${keysOf(message)}`
      if (sameKeys) Object.assign(last, {message, waiting: [...last.waiting, resolve]})
      else this.queue.push({message, waiting: [resolve]})
      this.next()
    })
  }

  next() {
    if (!this.flying && (this.flying = this.queue.shift())) this.post(this.flying.message)
    this.onBusy(Boolean(this.flying))
  }

  // A reply may replace a button, so it waits while one is held down: the click would be lost.
  hold(held) {
    const late = this.late
    Object.assign(this, {held, late: null})
    if (late) this.receive(late)
  }

  receive(reply) {
    if (!this.flying) return
    if (this.held) return void (this.late = reply)
    const {message, waiting} = this.flying
    try {
      this.onReply(reply, message, new Set(this.queue.flatMap((entry) => keysOf(entry.message))))
    } finally {
      this.flying = null
      for (const resolve of waiting) resolve(reply)
      this.next()
    }
  }
}
