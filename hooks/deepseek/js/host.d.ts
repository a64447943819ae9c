// The part of DeepSeek Harness that the plugin uses. It ships no types, so the wire tests hold these true.
declare namespace Dsh {
  type Route = { provider: string; model: string; reasoningEffort?: string }
  type Header = {
    id: string
    cwd?: string
    origin?: string
    parentSession?: string
    agentPreset?: string
    /** Ours, for the run that `doctor` makes. */
    isProbe?: boolean
  }
  type Block = { type: string; text?: string; id?: string; name?: string; arguments?: string }
  type Message = {
    id: string
    role: 'user'
    content: Block[]
    source: { kind: string; name?: string; form?: string; summary?: string }
  }
  type Agent = {
    id: string
    ctx: Context
    status: 'idle' | 'running'
    options: Route
    /** Not public. Without it, a request that is cut off closes when the API next sends anything. */
    phase?: { abort?: AbortController }
    session: { header: Header; requestHeader(): { config: Route } | undefined }
    inject(message: Message): void
  }
  type Call = {
    name: string
    callId: string
    agent?: Agent
    arguments?: {
      description?: unknown
      name?: unknown
      agent_id?: unknown
      meta?: { name?: unknown }
    }
  }
  type Failure = { code: string; message: string }
  type Usage = Partial<Record<`${'input' | 'output' | 'cacheRead' | 'cacheWrite'}Tokens`, number>>
  type Chunk =
    | { type: 'block-start'; index: number; blockType: string }
    | { type: 'text-delta' | 'reasoning-delta'; index: number; text: string }
    | { type: 'tool-call-delta'; index: number; id: string; name?: string }
    | { type: 'block-end'; index: number; block: Block }
    | { type: 'usage'; usage: Usage }
    | { type: 'finish'; reason: { kind: string; failure?: Failure } }
  type Stream = AsyncGenerator<Chunk, void>
  type Request = Route & { sessionId?: string; purpose?: string }
  type Decision = { kind: 'enter'; messages: Message[] } | { kind: 'reject' }
  type Assembly = { variables: Record<string, string> }
  type Waterfall<Given extends unknown[], Result> = (
    ...given: [...Given, next: () => Promise<Result>]
  ) => Result | Promise<Result>

  interface Events {
    'agent/created'(event: { agent: Agent; source: string; signal?: AbortSignal }): Promise<void>
    'agent/disposed'(event: { agent: Agent }): void
    'subagent/end'(event: { id: string; stopReason: string }): void
    'system-prompt/assemble': Waterfall<
      [Assembly, { agent?: Agent; signal?: AbortSignal }],
      Assembly
    >
    'agent/pre-step': Waterfall<[{ agent: Agent; messages: Message[]; step: number }], Decision>
    'agent/request': Waterfall<[{ agent: Agent }], Route>
    'agent/request-error': Waterfall<
      [{ agent: Agent; failure: Failure; signal: AbortSignal }],
      { kind: 'retry' } | undefined
    >
    'llm/stream'(request: Request, next: () => Stream): Stream
    'llm/adapters-updated'(): void
    'settings/document-updated'(): void
    'tools/pre-execute': Waterfall<[Call], { kind: string; reason?: string }>
    'tools/execute': Waterfall<[Call], unknown>
    'subagent-models/probe'(): Promise<unknown>
  }

  interface Services {
    agentPresets: { list(): Promise<Array<{ id: string }>> }
    appExit(status: number): void
    commands: {
      register(command: {
        name: string
        description: string
        input: { hint: string }
        handler(given: {
          agent: Agent
          rawInput: string
        }): Promise<{ kind: 'success' | 'error'; text: string }>
      }): void
    }
    webServer: {
      registerUpgrade(route: {
        path: string
        handler(
          request: import('node:http').IncomingMessage,
          socket: import('node:stream').Duplex,
        ): unknown
      }): () => void
    }
    connection: {
      requestRejection(request: import('node:http').IncomingMessage): number | undefined
      fetch: {
        register(route: {
          path: string
          methods: string[]
          requestBody: 'buffered'
          fetch(request: globalThis.Request): Promise<Response>
        }): void
      }
    }
    launchEnvironment: { getFrom(name: string, sources: string[]): unknown }
    loader: { await(): Promise<void> }
    sessionPersistence: { stat(id: string): Promise<{ header: Header } | undefined> }
    skills: { list(where: { cwd?: string; scope: Agent }): Promise<Array<{ name: string }>> }
  }

  interface Context {
    agents: { get(id: string | undefined): Agent | undefined }
    llm: {
      listProviders(): Array<{ id: string; name: string }>
      listModels(provider: string): Promise<Array<{ id: string }>>
      resolveModelInfo(
        provider: string,
        model: string,
      ): Promise<{
        name: string
        reasoning?: { efforts: Array<{ id: string }>; defaultEffort?: string }
      }>
    }
    on<E extends keyof Events>(event: E, listener: Events[E], options?: { prepend: boolean }): void
    serial(event: keyof Events): Promise<unknown>
    get<S extends keyof Services>(service: S): Services[S] | undefined
    inject<S extends keyof Services>(
      services: S[],
      use: (ctx: Context & Pick<Services, S>) => void,
    ): void
    effect(start: () => () => void): void
  }

  /** What the plugin's two halves say to each other. */
  type Page = {
    pick?: import('./protocol').Picker
    running?: import('./protocol').Picker
    isUnreachable?: boolean
  }

  interface Modules {
    react: {
      Component: new () => { props: { sessionId: string } }
      createElement(type: {}, props?: object, ...children: unknown[]): object
      useEffect(effect: () => (() => void) | undefined, inputs: unknown[]): void
      useRef<T>(first: T): { current: T }
      useState<T>(first: T): [T, (next: T | ((old: T) => T)) => void]
    }
    '@deepseek-ai/dsh-client-ui-primitives': Record<
      'Menu' | `Icon${`Chevron${'Down' | 'Left' | 'Right'}` | 'Warning'}OutlineRegular`,
      object
    >
  }

  type Slots = {
    inject(slot: string, register: () => unknown): void
    register(place: { name: string; id: string }, component: object): unknown
  }
}

interface Window {
  __ModuleLoader__: {
    load(module: {
      id: string
      factory(require: <M extends keyof Dsh.Modules>(name: M) => Dsh.Modules[M]): {
        inject: string[]
        apply(ctx: { slots: Dsh.Slots }): void
      }
    }): void
  }
}
