// Generated from schemas/ by tools/generate.py. Do not edit.

export type Hello = {
  kind: 'hello'
  version: string
}

export type Stop = {
  kind: 'stop'
}

export type Reason = {
  rule: string
  layer?: string
}

export type Origin = {
  model?: string
  inherited?: boolean
  dearest?: string
}

export type Finish = {
  reason: Reason
  note: string
  notice: string
  since: number
  requests: number
  until?: number
  cuts?: boolean
  isOver?: boolean
}

export type Binding = {
  id: string
  type: string
  model: string
  modelReason: Reason
  hostModel: string
  hostEffort?: string | number
  effort?: string
  effortReason?: Reason
  parent?: string
  role?: string
  askedModel?: string
  askedEffort?: string | number
  ownEffort?: string
  pinned?: boolean
  moved?: boolean
  origin?: Origin
  effective?: string
  revision?: number
  needsInput?: boolean
  ownModel?: boolean
  depth?: number
  workflow?: string
  began?: number
  finish?: Finish
  name?: string
  description?: string
  isFitted?: boolean
  parentModel?: string
}

export type Model = {
  id: string
  name?: string
  providerName?: string
  efforts?: Array<string>
  defaultEffort?: string
  isUnlisted?: boolean
}

export type Environment = {
  aliases?: Record<string, string>
  subagentModel?: string
  forced?: boolean
  overrides?: Record<string, string>
  advisor?: string
  maxEffort?: string
  plainEffort?: boolean
  setup?: string
  models?: Array<Model>
  types?: Array<string>
}

export type Whereabouts = {
  config?: string
  zone?: string
  offset?: number
}

export type Definition = {
  model?: string
  effort?: string
  inherited?: boolean
}

export type Spawn = {
  kind: 'spawn'
  ticket: string
  type: string
  parentModel: string
  provider?: string
  definition?: Definition
  model?: string
  effort?: string
  parentEffort?: string | number
  effortReplaced?: boolean
  parent?: string
  fork?: boolean
  workflow?: boolean
  resume?: string
  wake?: boolean
  workflowRun?: string
  name?: string
  description?: string
  id?: number
}

export type Cooldown = {
  until: number
  standIns: Array<string>
}

export type TypeLoad = {
  running?: number
  tokensToday?: number
  costToday?: number
}

export type Load = {
  running?: number
  tokensToday?: number
  cooling?: Record<string, Cooldown>
  now?: number
  costToday?: number
  byType?: Record<string, TypeLoad>
}

export type Join = {
  kind: 'join'
  session: string
  cwd: string
  previous?: string
  draws?: boolean
  running?: Array<string>
  bindings?: Array<Binding>
  offered?: Array<string>
  environment?: Environment
  teammate?: string
  oneShot?: boolean
  pid?: number
  host?: string
  where?: Whereabouts
  process?: string
  hostPid?: number
  fresh?: boolean
  starting?: Array<Spawn>
  spool?: string
  own?: Record<string, unknown>
  load?: Load
  finishes?: boolean
  profile?: string
}

export type Command = {
  kind: 'command'
  words?: Array<string>
  line?: string
  defaults?: boolean
  color?: boolean
  cwd?: string
  where?: Whereabouts
  environment?: Environment
  subagent?: string
  columns?: number
  profile?: string
  id?: number
}

export type Seed = {
  kind: 'seed'
  dates: Record<string, number>
  id?: number
}

export type Viewing = {
  kind: 'viewing'
  agent?: string
  pages?: Array<string>
  rows?: number
}

export type Entry = {
  event: string
  key?: string
  time?: number
  session?: string
  agent?: string
  type?: string
  askedModel?: string
  askedEffort?: string | number
  model?: string
  effort?: string
  servedModel?: string
  servedEffort?: string | number
  reason?: Reason
  effortReason?: Reason
  differs?: boolean
  exception?: boolean
  offline?: boolean
  by?: string
  text?: string
  ending?: string
  requests?: number
  tokens?: number
  cost?: number
  unpriced?: number
  expected?: boolean
}

export type Missed = {
  kind: 'missed'
  entry: Entry
  serial?: number
}

export type Ack = {
  kind: 'ack'
  serial: number
}

export type Call = {
  kind: 'call'
  type?: string
  effort?: string
  id?: number
}

export type Step = {
  kind: 'step'
  agent: string
  model: string
  effort?: string | number
  first?: boolean
  turn?: string
  spawn?: Spawn
  type?: string
  parent?: string
  parentModel?: string
  name?: string
  description?: string
  repeats?: number
  id?: number
}

export type Failed = {
  kind: 'failed'
  agent: string
  error: string
  tried?: Array<string>
  compacted?: boolean
  id?: number
}

export type Offer = {
  kind: 'offer'
  type: string
  id?: number
}

export type Told = {
  shown?: Array<string>
  withheld?: Record<string, string>
}

export type Listing = {
  kind: 'listing'
  text: string
  ofAgents?: boolean
  agent?: string
  type?: string
  told?: Told
  id?: number
}

export type Relist = {
  kind: 'relist'
  told: Told
  text?: string
  id?: number
}

export type Skill = {
  kind: 'skill'
  name: string
  plugin?: string
  runs?: boolean
  title?: string
  folder?: string
  agent?: string
  id?: number
}

export type Inline = {
  kind: 'inline'
  command?: string
  skills?: Array<string>
  id?: number
}

export type Describe = {
  kind: 'describe'
  name: string
  id?: number
}

export type Sync = {
  kind: 'sync'
  id?: number
}

export type Started = {
  kind: 'started'
  ticket: string
  agent?: string
  model?: string
}

export type Served = {
  kind: 'served'
  agent: string
  triedModel: string
  model: string
  triedEffort?: string
  effort?: string | number
  input?: number
  output?: number
  cacheRead?: number
  cacheWrite?: number
  usd?: number
  side?: boolean
  serial?: number
}

export type Done = {
  kind: 'done'
  agent: string
  how?: string
  serial?: number
}

export type Cost = {
  kind: 'cost'
  agent: string
  usd: number
  serial?: number
}

export type Window = {
  percent: number
  resetsAt?: number
}

export type Plan = {
  kind: 'plan'
  windows: Array<Window>
}

export type Catalog = {
  kind: 'catalog'
  skills: Array<string>
  aliases?: Record<string, string>
  types?: Array<string>
}

export type Up = Hello | Stop | Join | Command | Seed | Viewing | Missed | Ack | Call | Spawn | Step | Failed | Offer | Listing | Relist | Skill | Inline | Describe | Sync | Started | Served | Done | Cost | Plan | Catalog

export type Welcome = {
  kind: 'welcome'
  version: string
  pid: number
}

export type Goodbye = {
  kind: 'goodbye'
  replaced?: boolean
}

export type Reply = {
  kind: 'reply'
  id: number
  text?: string
  status?: number
  more?: boolean
}

export type Verdict = {
  kind: 'verdict'
  id?: number
  deny?: string
  wait?: boolean
  model?: string
  unlessDefined?: string
  effort?: string
  binding?: Binding
  text?: string
  told?: Told
}

export type Policy = {
  settings: Record<string, boolean | number | string | Array<string> | Record<string, string>>
  layers?: Record<string, string>
  added?: Record<string, boolean | number | string | Array<string> | Record<string, string>>
}

export type Flags = {
  hidesAgents?: boolean
  refusesSkills?: boolean
  hiddenSkills?: string
  readsPlan?: boolean
  checksSteps?: boolean
  countsRepeats?: boolean
  trimsListings?: boolean
}

export type Button = {
  kind: 'button'
  key: string
  text: string
  words: Array<string>
  plain?: boolean
  bold?: boolean
  color?: string
  dim?: boolean
}

export type Label = {
  kind: 'label'
  text: string
  color?: string
  dim?: boolean
  bold?: boolean
  fill?: boolean
}

export type Option = {
  value: string
  words: Array<string>
}

export type Menu = {
  kind: 'menu'
  key: string
  label: string
  value: string
  options: Array<Option>
}

export type Field = {
  kind: 'field'
  key: string
  label: string
  words: Array<string>
}

export type Cell = {
  items: Array<Label | Button | Menu | Field>
  end?: Label | Button | Menu | Field
  span?: number
}

export type Row = {
  cells: Array<Cell>
  width?: number
}

export type Panel = {
  title: string
  rows: Array<Row>
  inPane?: boolean
}

export type View = {
  pill: Button
  bar?: Array<Row>
  panel?: Panel
  isBare?: boolean
}

export type Line = {
  text: string
  detail?: string
  words?: Array<string>
  lines?: Array<Line>
  isChosen?: boolean
  isHeading?: boolean
  isWarning?: boolean
  button?: string
}

export type Picker = {
  lines: Array<Line>
  label?: string
  effort?: string
  title?: string
  warns?: boolean
}

export type Update = {
  kind: 'update'
  serial?: number
  policy?: Policy
  flags?: Flags
  own?: Record<string, boolean | number | string | Array<string> | Record<string, string>>
  hiddenAgents?: Array<string>
  configRows?: Record<string, boolean | string>
  bindings?: Array<Binding>
  view?: View
  toast?: string
  teammate?: string
  lead?: string
  spawned?: number
  load?: Load
  stored?: number
  pickers?: Record<string, Picker>
}

export type Down = Welcome | Goodbye | Reply | Verdict | Update

export type Question = Call | Spawn | Step | Failed | Offer | Listing | Relist | Skill | Inline | Describe | Sync

export type Item = Label | Button | Menu | Field

export type Leave = {
  kind: 'leave'
}
