// Keeps the relay running, and carries messages to and from it.
import type { Child, EngineInterface } from 'claude-code'
import type { Charged } from './charges'
import { type Facts, facts, type Listed } from './host'
import { known } from './known'
import { RELAY } from './launch'
import type { Command, Down, Join, Question, Reply, Up, Update, Verdict } from './protocol'

const PATIENCE_MS = 8000
const STARTS = 2
export const FRESH_MS = 100

type Waiter = {
  line: string
  once: boolean
  due: number
  settle: (answer: Verdict | Reply | Error) => void
}

const waiters = new Map<number, Waiter>()
let lastId = 0
let unsent: string[] = []
let toldFacts = ''
let reading: { at: number; done: Promise<void> } | undefined
let write: ((text: string) => void) | undefined
let watch: (() => void) | undefined
let restart: (() => void) | undefined
let announce = () => {}
let announced = new Promise<void>(resolve => (announce = resolve))

/** Settles at the next update, or once the relay has failed to start. */
export const nextUpdate = () => announced
export const firstUpdate = announced

export function tell(message: Up | Facts | Listed | Charged) {
  const line = JSON.stringify(message) + '\n'
  if (write) write(line)
  else if (!restart) unsent.push(line)
}

/**
 * The host follows its settings files in mid-session, and under a policy raises no event for it.
 * A burst of spawns shares one reading, which may be `maxAge` old.
 */
export function tellFacts($: EngineInterface, maxAge = 0) {
  if (reading && performance.now() - reading.at < maxAge) return reading.done
  const done = facts($).then(now => {
    const text = JSON.stringify(now)
    if (text !== toldFacts) tell(now)
    toldFacts = text
  })
  reading = { at: performance.now(), done }
  return done
}

/**
 * One loop makes every send, since the host drops one that is made from a hook that it has aborted.
 * Each is a call to the host, so what comes up during one goes out together after it.
 */
function writer($: EngineInterface, token: Child) {
  let waiting = ''
  let stir = () => {}
  const keepSending = async () => {
    for (;;) {
      if (!waiting) await new Promise<void>(resolve => (stir = resolve))
      const text = waiting
      waiting = ''
      await $.process.send({ token, text }).catch(() => {})
    }
  }
  void keepSending()
  return (text: string) => {
    waiting += text
    stir()
  }
}

function exchange(query: Question | Command) {
  return new Promise<Verdict | Reply>((resolve, reject) => {
    const id = ++lastId
    const line = JSON.stringify({ ...query, id }) + '\n'
    const settle: Waiter['settle'] = answer => {
      waiters.delete(id)
      answer instanceof Error ? reject(answer) : resolve(answer)
    }
    waiters.set(id, {
      line,
      once: query.kind === 'command',
      due: performance.now() + PATIENCE_MS,
      settle,
    })
    write?.(line)
    restart?.()
    watch?.()
  })
}

export async function ask(question: Question): Promise<Verdict> {
  const answer = await exchange(question)
  if (answer.kind === 'reply') throw new Error(answer.text)
  return answer
}

export async function command(command: Omit<Command, 'kind'>): Promise<Reply> {
  const text = 'The relay is not running. Run `subagent-models doctor` in a shell.'
  const answer = await exchange({ kind: 'command', ...command }).catch(() => undefined)
  return answer?.kind === 'reply' ? answer : { kind: 'reply', id: 0, text, status: 1 }
}

function wake() {
  announce()
  announced = new Promise(resolve => (announce = resolve))
}

function receive(message: Down, show: (update: Update) => void) {
  if (message.kind === 'update') {
    known.flags = message.flags ?? known.flags
    known.teammate = message.teammate ?? known.teammate
    known.configRows = message.configRows ?? known.configRows
    for (const binding of message.bindings ?? []) {
      if (known.bindings.has(binding.id)) known.bindings.set(binding.id, binding)
    }
    if (message.serial) tell({ kind: 'ack', serial: message.serial })
    show(message)
    wake()
  } else if (message.kind === 'verdict' || message.kind === 'reply') {
    // Stored here, in order, so that a push right behind it is not overwritten.
    if (message.kind === 'verdict' && message.binding)
      known.bindings.set(message.binding.id, message.binding)
    waiters.get(message.id ?? 0)?.settle(message)
  }
}

export async function joining($: EngineInterface): Promise<Join> {
  const [cwd, agents] = await Promise.all([$.session.root(), $.agent.list()])
  // A teammate whose id is its address is in a pane, and speaks for itself.
  const listed = agents
    .filter(agent => agent.status === 'running' && agent.id !== agent.teammateId)
    .map(agent => agent.id)
  return {
    kind: 'join',
    session: known.session,
    previous: known.previous,
    cwd,
    draws: known.draws,
    finishes: true,
    fresh: !known.flags,
    bindings: [...known.bindings.values()],
    running: [...listed, ...known.bindings.keys()],
    offered: [...(known.told.shown ?? []), ...Object.keys(known.told.withheld ?? {})],
  }
}

/** One relay's life. Says whether it ever answered. */
async function serve(
  $: EngineInterface,
  identified: Promise<void>,
  show: (update: Update) => void,
) {
  let answered = false
  const { token } = await $.process.open({ argv: RELAY, cwd: '/' })
  // One timer for all queries: a timer costs half as much as a verdict.
  const check = () => {
    const due = Math.min(
      ...[...waiters.values()].map(waiter => waiter.due),
      answered ? Infinity : started + PATIENCE_MS,
    )
    watch = due === Infinity ? check : undefined
    if (due <= performance.now()) {
      for (const waiter of waiters.values()) waiter.settle(new Error('the relay does not answer'))
      void $.process.close({ token }).catch(() => {})
    } else if (due < Infinity) timer = $.clock.after(Math.ceil(due - performance.now()), check)
  }
  const started = performance.now()
  let timer = $.clock.after(PATIENCE_MS, check)
  try {
    await identified
    const first = await Promise.all([facts($), joining($)])
    toldFacts = JSON.stringify(first[0])
    const join = first.map(message => JSON.stringify(message) + '\n').join('')
    write = writer($, token)
    write([join, ...unsent, ...[...waiters.values()].map(waiter => waiter.line)].join(''))
    unsent = []
    let unfinished = ''
    for (;;) {
      const piece = await $.process.read({ token })
      if ('exit' in piece) break
      if (!('text' in piece)) continue
      if (piece.stream === 'stderr') {
        $.ui.log(piece.text, { to: 'debug' })
        continue
      }
      const lines = (unfinished + piece.text).split('\n')
      unfinished = lines.pop() ?? ''
      for (const line of lines) receive(JSON.parse(line), show)
      answered = true
    }
  } catch {
    void $.process.close({ token }).catch(() => {})
  }
  timer.cancel()
  write = watch = undefined
  return answered
}

export async function keepRelay(
  $: EngineInterface,
  identified: Promise<void>,
  show: (update: Update) => void,
) {
  for (let failures = 0; ;) {
    const began = performance.now()
    const answered = await serve($, identified, show).catch(() => false)
    failures = answered && performance.now() - began > 1000 ? 0 : failures + 1
    const isBroken = failures >= STARTS
    for (const waiter of waiters.values()) {
      if (waiter.once || isBroken)
        waiter.settle(new Error('the relay is not running; run `subagent-models doctor`'))
    }
    if (!isBroken) continue
    unsent = []
    show({
      kind: 'update',
      view: {
        pill: {
          kind: 'button',
          key: 'pill',
          text: '◈ relay down ⚠',
          words: ['status'],
          plain: true,
        },
      },
    })
    wake()
    await new Promise<void>(resolve => (restart = resolve))
    restart = undefined
    failures = STARTS - 1
  }
}
