// Keeps the one relay of this process running, and carries each channel's messages.
/** @import { Command, Down, Leave, Question, Reply, Up, Verdict } from './protocol' */
import { spawn } from 'node:child_process'
import { createInterface } from 'node:readline'
import { RELAY, VARIABLES } from './launch.js'

const PATIENCE_MS = 8000
const STARTS = 2

/**
 * @typedef {object} Channel
 * @property {() => Up[]} story What a new relay has to be told.
 * @property {(message: Down) => void} receive
 * @property {() => void} lost No relay will start.
 * @typedef {{ line: string, once: boolean, settle: (answer: Verdict | Reply | Error) => void }} Waiter
 */

/** The wire takes no half of a character. @param {string} channel @param {object} message */
const lineOf = (channel, message) =>
  JSON.stringify({ channel, ...message }, (_, value) =>
    typeof value === 'string' ? value.toWellFormed() : value,
  ) + '\n'

/** No API key, and nothing from a cloned repository's `.env`. @param {Dsh.Context} ctx */
function variables(ctx) {
  const launched = ctx.get('launchEnvironment')
  const kept = Object.keys(process.env).filter(name => new RegExp(VARIABLES).test(name))
  const own = kept.filter(name => !launched || launched.getFrom(name, ['process']))
  return Object.fromEntries(own.map(name => [name, process.env[name]]))
}

export class Relay {
  /** @type {Map<string, Channel>} */ #channels = new Map()
  /** @type {Map<number, Waiter>} */ #waiters = new Map()
  /** @type {import('node:child_process').ChildProcessWithoutNullStreams | undefined} */ #child
  #env
  #lastId = 0
  #failures = 0
  #isClosed = false

  /** It starts now, so that Python loads while the host does. @param {Dsh.Context} ctx */
  constructor(ctx) {
    this.#env = variables(ctx)
    this.#start()
  }

  /** @param {string} name @param {Channel} channel */
  open(name, channel) {
    this.#channels.set(name, channel)
    if (!this.#child) return this.#start()
    for (const message of channel.story()) this.tell(name, message)
  }

  /** @param {string} name */
  leave(name) {
    this.#channels.delete(name)
    this.tell(name, { kind: 'leave' })
  }

  /** @param {string} name @param {Up | Leave} message */
  tell(name, message) {
    this.#child?.stdin.write(lineOf(name, message))
  }

  /** @param {string} name @param {Question | Command} query @returns {Promise<Verdict | Reply>} */
  exchange(name, query) {
    return new Promise((resolve, reject) => {
      const id = ++this.#lastId
      const line = lineOf(name, { ...query, id })
      /** @type {Waiter['settle']} */
      const settle = answer => {
        this.#waiters.delete(id)
        clearTimeout(timer)
        answer instanceof Error ? reject(answer) : resolve(answer)
      }
      const timer = setTimeout(() => {
        settle(new Error('the relay does not answer'))
        this.#child?.kill('SIGKILL')
      }, PATIENCE_MS)
      this.#waiters.set(id, { line, once: query.kind === 'command', settle })
      this.#child ? this.#child.stdin.write(line) : this.#start()
    })
  }

  /** The relay still reads what it was sent, and then ends. */
  close() {
    this.#isClosed = true
    this.#child?.stdin.end()
    this.#ended(this.#child, false)
  }

  #start() {
    if (this.#isClosed) return this.#ended(undefined, false)
    const began = performance.now()
    let hasAnswered = false
    let child
    try {
      child = this.#child = spawn(RELAY[0], RELAY.slice(1), { cwd: '/', env: this.#env })
      // An unheard error would end the host, and an open pipe would keep it from ending.
      const ended = this.#ended.bind(this, child)
      child.on('error', () => ended(false))
      child.on('exit', () => ended(hasAnswered && performance.now() - began > 1000))
      for (const pipe of [child.stdin, child.stdout, child.stderr])
        /** @type {import('node:net').Socket} */ (pipe.on('error', () => {})).unref()
      child.unref()
    } catch {
      return this.#ended(child, false)
    }
    child.stderr.on('data', data => process.stderr.write(data))
    createInterface(child.stdout)
      .on('error', () => {})
      .on('line', line => (hasAnswered = this.#receive(line)))
    for (const [name, channel] of this.#channels)
      for (const message of channel.story()) this.tell(name, message)
    for (const { line } of this.#waiters.values()) child.stdin.write(line)
  }

  /** @param {string} line */
  #receive(line) {
    try {
      /** @type {Down & { channel: string }} */
      const message = JSON.parse(line)
      this.#channels.get(message.channel)?.receive(message)
      if (message.kind === 'verdict' || message.kind === 'reply')
        this.#waiters.get(message.id ?? 0)?.settle(message)
      return true
    } catch {
      return false
    }
  }

  /** Questions are asked again. A command is not: it may have been carried out.
   * @param {unknown} child @param {boolean} hasServed */
  #ended(child, hasServed) {
    if (child !== this.#child) return
    this.#child = undefined
    this.#failures = hasServed ? 0 : this.#failures + 1
    const isBroken = this.#isClosed || this.#failures >= STARTS
    for (const { once, settle } of this.#waiters.values())
      if (once || isBroken) settle(new Error('the relay is not running'))
    if (isBroken) for (const channel of this.#channels.values()) channel.lost()
    else if (this.#channels.size) this.#start()
  }
}
