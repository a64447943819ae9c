// Each root conversation is a session of the daemon's. It joins at first need, and leaves when idle.
/** @import { Catalogue } from './catalogue.js' */
/** @import { Child } from './children.js' */
/** @import { Down, Flags, Join, Picker, Question, Reply, Spawn, Step, Up } from './protocol' */
/** @import { Relay } from './relay.js' */
import { setTimeout as after } from 'node:timers/promises'

const IDLE_MS = 5000
export const BROKEN =
  'subagent-models cannot reach its policy, so this did not start. ' +
  'Ask the user to run `subagent-models doctor` in a shell.'

/** A branched conversation has a parent too, but no origin. @param {Dsh.Header} header */
export const isChild = header => header.origin === 'subagent'

export class Conversation {
  /** @type {Flags | undefined} */ flags
  /** @type {Map<string, Child>} */ children = new Map()
  /** @type {Record<string, Picker>} */ pickers = {}
  /** Each open page's way to redraw, and the session or subagent that it shows.
   * @type {Map<() => void, string>} */ pages = new Map()
  /** @type {string[]} */ skills = []
  isUnreachable = false
  waits = 0
  usedAt = performance.now()
  /** @type {PromiseWithResolvers<void>} */ #update = Promise.withResolvers()
  #header
  #relay
  #catalogue

  /** @param {Dsh.Header} header @param {Relay} relay @param {Catalogue} catalogue */
  constructor(header, relay, catalogue) {
    this.id = header.id
    this.#header = header
    this.#relay = relay
    this.#catalogue = catalogue
  }

  /** @returns {Join} */
  joining() {
    const bindings = [...this.children.values()].flatMap(child => child.binding ?? [])
    return {
      kind: 'join',
      session: this.id,
      cwd: this.#header.cwd ?? process.cwd(),
      previous: this.#header.parentSession,
      environment: this.#catalogue.environment,
      oneShot: this.#header.isProbe,
      finishes: true,
      fresh: !this.flags,
      bindings,
      running: bindings.map(binding => binding.id),
    }
  }

  /** @returns {Up} */
  viewing() {
    return { kind: 'viewing', pages: [...new Set(this.pages.values())] }
  }

  /** @returns {Up[]} */
  story() {
    return [this.joining(), this.viewing(), { kind: 'catalog', skills: this.skills }]
  }

  /** Bindings are stored here, in order, so that a push right behind a verdict is not overwritten.
   * @param {Down} message */
  receive(message) {
    if (message.kind === 'verdict' && message.binding)
      this.children.get(message.binding.id)?.bind(message.binding)
    if (message.kind !== 'update') return
    this.flags = message.flags ?? this.flags
    for (const binding of message.bindings ?? []) this.children.get(binding.id)?.bind(binding)
    if (message.serial) this.tell({ kind: 'ack', serial: message.serial })
    Object.assign(this.pickers, message.pickers)
    // Only a relay that is cut off sends a view here.
    if (message.view || message.pickers) this.#show(!!message.view)
    this.#update.resolve()
    this.#update = Promise.withResolvers()
  }

  lost() {
    this.#show(true)
  }

  /** @param {boolean} isUnreachable */
  #show(isUnreachable) {
    this.isUnreachable = isUnreachable
    for (const redraw of this.pages.keys()) redraw()
  }

  /** @param {Up} message */
  tell(message) {
    this.#relay.tell(this.id, message)
  }

  /** @param {Parameters<Relay['exchange']>[1]} query */
  #exchange(query) {
    this.waits++
    return this.#relay.exchange(this.id, query).finally(() => this.waits--)
  }

  /** @param {Question} question */
  async ask(question) {
    const answer = await this.#exchange(question)
    if (answer.kind === 'reply') throw new Error(answer.text)
    return answer
  }

  /** Asks again for as long as the answer is not yet.
   * @param {Spawn | Step} question @param {AbortSignal} [signal] */
  async admitted(question, signal) {
    for (;;) {
      const update = this.#update.promise
      const verdict = await this.ask(question)
      if (!verdict.wait) return verdict
      await Promise.race([update, after(1000, undefined, { signal }).catch(() => {})])
      this.usedAt = performance.now()
      if (signal?.aborted) return { ...verdict, deny: 'Interrupted while waiting.' }
    }
  }

  /** @param {{ line?: string, words?: string[] }} command @param {Dsh.Header} from
   * @returns {Promise<Reply>} */
  async command(command, from) {
    const text = 'The relay is not running. Run `subagent-models doctor` in a shell.'
    const subagent = isChild(from) ? from.id : undefined
    const answer = await this.#exchange({ kind: 'command', ...command, subagent }).catch(() => {})
    return answer?.kind === 'reply' ? answer : { kind: 'reply', id: 0, text, status: 1 }
  }
}

export class Conversations {
  /** @type {Map<string, Conversation>} */ #open = new Map()
  /** By the agent's id, for as long as it runs. @type {Map<string | undefined, Child>} */
  children = new Map()
  #ctx
  #relay

  /** @param {Dsh.Context} ctx @param {Relay} relay @param {Catalogue} catalogue */
  constructor(ctx, relay, catalogue) {
    this.#ctx = ctx
    this.#relay = relay
    this.catalogue = catalogue
    catalogue.onChange = () => this.#open.forEach(each => each.tell(each.joining()))
    const timer = setInterval(() => this.#leaveIdle(), IDLE_MS).unref()
    ctx.effect(() => () => clearInterval(timer))
  }

  /** Also of one that is only being viewed, and so is not loaded. @param {string} id */
  async headerOf(id) {
    const loaded = this.#ctx.agents.get(id)?.session.header
    return loaded ?? (await this.#ctx.get('sessionPersistence')?.stat(id))?.header
  }

  /** @param {Dsh.Header} header @param {Dsh.Route} [route] It has to be in the catalogue. */
  async of(header, route) {
    while (isChild(header) && header.parentSession)
      header = (await this.headerOf(header.parentSession)) ?? { id: header.parentSession }
    await this.catalogue.refresh(route)
    let conversation = this.#open.get(header.id)
    if (!conversation) {
      conversation = new Conversation(header, this.#relay, this.catalogue)
      this.#open.set(header.id, conversation)
      this.#relay.open(header.id, conversation)
    }
    conversation.usedAt = performance.now()
    return conversation
  }

  #leaveIdle() {
    for (const [id, each] of this.#open) {
      const isWorking = this.#ctx.agents.get(id)?.status === 'running'
      if (isWorking || each.children.size || each.pages.size || each.waits) continue
      if (performance.now() < each.usedAt + IDLE_MS) continue
      this.#open.delete(id)
      this.#relay.leave(id)
    }
  }
}
