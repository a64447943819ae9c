// The host's models, and its routes in the daemon's words and back.
/** @import { Environment, Model } from './protocol' */
import { setTimeout as after } from 'node:timers/promises'
import { LEVEL_SPELLINGS, TOOLS } from './launch.js'

const FRESH_MS = 2000
const PATIENCE_MS = 2000
const MOST = 3000

/** @param {Dsh.Route} route */
export const idOf = ({ provider, model }) => `${provider}/${model}`

/** @param {string | undefined} effort */
export const levelOf = effort => LEVEL_SPELLINGS.find(([own]) => own === effort)?.[1] ?? effort

/** @param {string | undefined} level */
export const effortOf = level => LEVEL_SPELLINGS.find(([, ours]) => ours === level)?.[0] ?? level

export class Catalogue {
  /** @type {Environment} */ environment = {}
  /** @type {Map<string, Dsh.Route>} */ routes = new Map()
  onChange = () => {}
  /** Those that a call has named, listed or not. @type {Map<string, Dsh.Route>} */
  #named = new Map()
  /** @type {Map<string, string[]>} */ #listed = new Map()
  #reading = Promise.resolve()
  #readAt = -Infinity
  #ctx

  /** @param {Dsh.Context} ctx */
  constructor(ctx) {
    this.#ctx = ctx
    const changed = () => {
      const isInUse = this.#readAt > -Infinity
      this.#readAt = -Infinity
      if (isInUse) void this.refresh()
    }
    ctx.on('llm/adapters-updated', changed)
    ctx.on('settings/document-updated', changed)
  }

  /** A sign-in changes the list with no event. @param {Dsh.Route} [route] It has to be in it. */
  refresh(route) {
    const isNew = route && !this.routes.has(idOf(route)) && !this.#named.has(idOf(route))
    if (route) this.#named.set(idOf(route), route)
    if (isNew || performance.now() > this.#readAt + FRESH_MS) {
      this.#readAt = performance.now()
      this.#reading = this.#reading.then(() => this.#read()).catch(() => {})
    }
    return this.#reading
  }

  async #read() {
    const [providers, presets] = await Promise.all([
      Promise.all(this.#ctx.llm.listProviders().map(provider => this.#modelsOf(provider))),
      this.#ctx
        .get('agentPresets')
        ?.list()
        .catch(() => []),
    ])
    const found = providers.flat().slice(0, MOST)
    const types = [...TOOLS, ...(presets ?? []).map(preset => preset.id)]
    const environment = { models: found.map(([model]) => model), types }
    this.routes = new Map(found.map(([model, route]) => [model.id, route]))
    if (JSON.stringify(environment) === JSON.stringify(this.environment)) return
    this.environment = environment
    this.onChange()
  }

  /** One that is slow or broken keeps its last list, and holds up no other.
   * @param {{ id: string, name: string }} provider */
  async #modelsOf({ id: provider, name: providerName }) {
    const { llm } = this.#ctx
    const answer = llm.listModels(provider).then(models => models.map(model => model.id))
    const given = await Promise.race([answer, after(PATIENCE_MS, undefined, { ref: false })]).catch(
      () => undefined,
    )
    const listed = given ?? this.#listed.get(provider) ?? []
    this.#listed.set(provider, listed)
    const named = [...this.#named.values()].filter(route => route.provider === provider)
    const ids = [...new Set([...listed, ...named.map(route => route.model)])]
    const described = await Promise.allSettled(
      ids.map(async (model, at) => {
        const { name, reasoning } = await llm.resolveModelInfo(provider, model)
        /** @type {Model} */
        const entry = {
          id: idOf({ provider, model }),
          name: name.slice(0, 200),
          providerName: providerName.slice(0, 200),
          efforts: reasoning?.efforts.slice(0, 32).flatMap(effort => levelOf(effort.id) ?? []),
          defaultEffort: levelOf(reasoning?.defaultEffort),
          isUnlisted: at >= listed.length,
        }
        return /** @type {const} */ ([entry, { provider, model }])
      }),
    )
    const found = described.flatMap(each => (each.status === 'fulfilled' ? [each.value] : []))
    return found.filter(([model]) => model.id.length <= 1024)
  }
}
