"""One session's subagents, from spawn to finish. The daemon has one, and so has a cut-off relay.

It answers questions and takes reports. What should be stored lands in `journal` and `changed`.
"""

from msgspec.structs import replace

from ...schemas import messages as m
from ...schemas.environment import Environment
from ...schemas.records import Agent, Binding, Entry, Policy
from . import bindings, fallback
from .admission import Denial, admit, refuse_type
from .effort import choose_effort
from .families import served_as_asked
from .faults import fault_in
from .limits import Gauge, gauges, has_limits
from .models import AS_ASKED, HOST_FALLBACK, Choice, Models
from .skills import Skills

MAX_FINISHED = 1000


class Session:
    def __init__(self, policy: Policy, environment: Environment) -> None:
        self.models = Models(policy, environment, {})
        self.agents: dict[str, Agent] = {}
        self.running: set[str] = set()
        self.tickets: dict[str, tuple[m.Spawn, Choice]] = {}
        """Spawns that were allowed and have yet to start. Each holds a slot."""
        self.spawned = 0
        self.windows: list[m.Window] = []
        self.skills = Skills()
        self.journal: list[Entry] = []
        self.changed: set[str] = set()

    @property
    def policy(self) -> Policy:
        return self.models.policy

    @property
    def slots(self) -> int:
        return len(self.running) + len(self.tickets)

    def gauges(self, load: m.Load) -> list[Gauge]:
        settings = self.policy.settings
        if not has_limits(settings):
            return []
        starting = sum(not spawn.resume for spawn, _ in self.tickets.values())
        return gauges(settings, load, self.spawned + starting, self.windows)

    def answer(self, query: m.Question, load: m.Load) -> m.Verdict:
        unserved = self.models.unserved
        for key in [key for key, until in unserved.items() if until <= load.now]:
            del unserved[key]
        match query:
            case m.Spawn():
                verdict = self._spawn(query, load)
            case m.Step():
                verdict = self._step(query, load)
            case m.Call():
                verdict = self._call(query)
            case m.Failed():
                verdict = self._failed(query, load)
            case m.Offer():
                denial = refuse_type(self.models, query.type)
                verdict = m.Verdict(deny=denial.message if denial else None)
            case m.Skill():
                verdict = self._skill(query)
            case m.Inline():
                verdict = self._inline(query)
            case m.Describe():
                verdict = m.Verdict(text=self.skills.description(query.name, self.policy))
            case m.Listing():
                verdict = m.Verdict(text=self.skills.listed(query, self.policy))
            case m.Sync():
                verdict = m.Verdict()
        verdict.id = query.id
        return verdict

    def take(self, report: m.Report) -> None:
        match report:
            case m.Started():
                self._started(report)
            case m.Served():
                self._served(report)
            case m.Done():
                self.running.discard(report.agent)
            case m.Plan():
                self.windows = report.windows
            case m.Catalog():
                self.skills.take(report)
            case m.Cost():
                if agent := self.agents.get(report.agent):
                    agent.cost = report.usd
                    self.changed.add(report.agent)

    def adopt(self, binding: Binding, *, has_run: bool = True) -> Agent:
        """Records a binding, counting its subagent once however often it is told."""
        agent = self.agents.pop(binding.id, None)
        if agent is None:
            agent = Agent(binding)
            self.spawned += 1
        agent.binding, agent.has_run = binding, has_run
        if len(self.agents) >= MAX_FINISHED + len(self.running):
            del self.agents[next(id for id in self.agents if id not in self.running)]
        self.agents[binding.id] = agent
        self.changed.add(binding.id)
        return agent

    def follow(self, policy: Policy) -> list[Binding]:
        """Takes new settings, and returns the running subagents whose effort they change."""
        self.models = self.models._replace(policy=policy)
        if not policy.settings.apply_to_running:
            return []
        # Not marked as changed: each is stored along with its next request.
        return bindings.refresh_efforts(self.models, self.bindings())

    def apply(self) -> list[Binding]:
        """Brings every running subagent up to date, and returns those that changed."""
        changed: list[Binding] = []
        for binding in self.bindings():
            binding.own_effort = None
            moved = bindings.leave_off_model(self.models, binding)
            if bindings.refresh_efforts(self.models, [binding]) or moved:
                changed.append(binding)
                self.journal.append(bindings.entry_for(self.models, binding, "apply"))
        self.changed |= self.running
        return changed

    def set_own_effort(self, id: str, level: str) -> Binding:
        binding = self.agents[id].binding
        binding.own_effort = level
        bindings.refresh_efforts(self.models, [binding])
        self.changed.add(id)
        return binding

    def bindings(self) -> list[Binding]:
        """Of the running subagents that have taken a step; the others still get theirs."""
        agents = map(self.agents.__getitem__, self.running)
        return [agent.binding for agent in agents if agent.has_run]

    def on_off_models(self) -> int:
        return sum(bindings.is_on_off_model(self.models, binding) for binding in self.bindings())

    def consider(self, spawn: m.Spawn, load: m.Load) -> Choice | Denial:
        """What a spawn would get, without reserving anything."""
        if spawn.resume in self.running:
            return Choice(None, AS_ASKED)
        return admit(self.models, spawn, self._binding(spawn.parent), self.gauges(load), load)

    def _binding(self, id: str | None) -> Binding | None:
        return self.agents[id].binding if id in self.agents else None

    def _call(self, call: m.Call) -> m.Verdict:
        if call.type and (denial := refuse_type(self.models, call.type)):
            return self._deny(denial, Entry("deny", type=call.type))
        level, _ = choose_effort(self.policy, call.type or "general-purpose", call.effort)
        return m.Verdict(effort=None if level == call.effort or call.type == "fork" else level)

    def _spawn(self, spawn: m.Spawn, load: m.Load) -> m.Verdict:
        outcome = self.consider(spawn, load)
        if isinstance(outcome, Denial):
            if outcome.can_wait:
                later = admit(self.models, spawn, None, [], load)
                model = isinstance(later, Choice) and bindings.rewrite(self.models, spawn, later)
                return m.Verdict(wait=True, model=model or None)
            entry = Entry("deny", spawn.ticket, type=spawn.type, asked_model=spawn.model)
            return self._deny(outcome, entry)
        self.tickets[spawn.ticket] = spawn, outcome
        verdict = m.Verdict(model=bindings.rewrite(self.models, spawn, outcome))
        if outcome.model is None and not (spawn.resume or spawn.definition):
            verdict.unless_defined = self._if_it_inherits(spawn, load)[1]
        self._warn_of_advisor()
        return verdict

    def _if_it_inherits(self, spawn: m.Spawn, load: m.Load) -> tuple[Choice | Denial, str | None]:
        """What becomes of a spawn whose unread definition names no model, and our rewrite."""
        plain = replace(spawn, definition=m.Definition())
        choice = admit(self.models, plain, self._binding(spawn.parent), [], load)
        if isinstance(choice, Denial) or self.models.environment.subagent_model:
            return choice, None
        return choice, bindings.rewrite(self.models, plain, choice)

    def _warn_of_advisor(self) -> None:
        advisor = self.models.environment.advisor
        if advisor and not self.models.allows(advisor):
            text = f"subagents can consult the advisor on {advisor}, which is off"
            self.journal.append(Entry("warning", "advisor", text=text))

    def _deny(self, denial: Denial, entry: Entry) -> m.Verdict:
        entry.reason = denial.reason
        self.journal.append(entry)
        return m.Verdict(deny=denial.message)

    def _started(self, started: m.Started) -> None:
        ticket = self.tickets.pop(started.ticket, None)
        if not (ticket and started.agent and started.model):
            return
        spawn, choice = ticket
        if choice.model is None and not (spawn.resume or spawn.definition):
            plain, model = self._if_it_inherits(spawn, m.Load())
            if isinstance(plain, Choice) and self.models.key(model or "") == self.models.key(
                started.model
            ):
                spawn, choice = replace(spawn, definition=m.Definition()), plain
        if not (spawn.resume and started.agent in self.agents):
            self._bind(started.agent, spawn, choice, started.model, announced=True)
        self.running.add(started.agent)

    def _bind(
        self, id: str, spawn: m.Spawn, choice: Choice, host_model: str, *, announced: bool
    ) -> Agent:
        parent = self._binding(spawn.parent)
        binding = bindings.bind(
            self.models, id, spawn, choice, host_model, parent, announced=announced
        )
        return self.adopt(binding, has_run=False)

    def _step(self, step: m.Step, load: m.Load) -> m.Verdict:
        agent = self.agents.get(step.agent) or self._unannounced(step, load)
        if isinstance(agent, m.Verdict):
            return agent
        bindings.settle(
            self.models, agent.binding, step, load, resumed=step.first and agent.has_run
        )
        if step.first or not agent.has_run:
            event = "resume" if agent.has_run else "spawn"
            self.journal.append(bindings.entry_for(self.models, agent.binding, event, step.turn))
        if step.first:
            agent.tried_effort, agent.sent_effort = agent.binding.effort, None
        agent.has_run = True
        self.running.add(step.agent)
        self.changed.add(step.agent)
        return m.Verdict(binding=agent.binding)

    def _unannounced(self, step: m.Step, load: m.Load) -> Agent | m.Verdict:
        """A subagent with no spawn on record. Only a listed one that did nothing yet is refused."""
        type = step.type or "workflow-subagent"
        # Taken as defined, not named, so that deny mode moves it.
        is_inherited = step.model == step.parent_model
        defined = m.Definition("inherit" if is_inherited else step.model)
        spawn = step.spawn or m.Spawn(step.agent, type, step.model, "", defined, parent=step.parent)
        spawn.workflow = spawn.workflow or not (step.type or step.spawn)
        spawn.fork = spawn.fork or spawn.type == "fork"
        outcome = self.consider(spawn, load)
        if isinstance(outcome, Denial):
            if step.first and outcome.can_wait and not step.spawn:
                return m.Verdict(wait=True)
            if step.first and step.type and not step.spawn:
                return self._deny(outcome, Entry("deny", step.turn, type=type))
            required = self.models.required(spawn.type, self._binding(spawn.parent))
            outcome = (not spawn.fork and required) or Choice(None, AS_ASKED)
        return self._bind(step.agent, spawn, outcome, step.model, announced=bool(step.spawn))

    def _failed(self, failed: m.Failed, load: m.Load) -> m.Verdict:
        binding, fault, models = self._binding(failed.agent), fault_in(failed.error), self.models
        if not (binding and binding.role is not None and failed.tried and fault):
            return m.Verdict()
        key, listed = models.key(failed.tried[-1]), self.policy.settings.fallback
        if fault == "not served":
            if binding.model_reason == HOST_FALLBACK:  # the last of its generations to be tried
                key = failed.tried[-1] = models.family(key)
            models.unserved[key] = load.now + fallback.UNSERVED_SECONDS
        elif fault == "too small" and len(failed.tried) == 1:
            return m.Verdict()  # the host compacts
        elif fault == "limited or down" and listed:
            load.cooling[key] = m.Cooldown(load.now + fallback.COOLDOWN_SECONDS, listed)
        choice = fallback.after_failure(models, failed.tried, fault, binding.origin, load)
        if choice is None:
            return m.Verdict()
        bindings.move(self.models, binding, choice)
        self.changed.add(binding.id)
        self.journal.append(bindings.entry_for(self.models, binding, "fallback"))
        return m.Verdict(binding=binding)

    def _skill(self, skill: m.Skill) -> m.Verdict:
        if denial := self.skills.refuse(skill, self.policy):
            return self._deny(denial, Entry("deny", text=f"skill {self.skills.name(skill)}"))
        return m.Verdict()

    def _inline(self, inline: m.Inline) -> m.Verdict:
        denial = self.skills.refuse_inline(inline, self.policy)
        return self._deny(denial, Entry("deny", text="a skill's shell")) if denial else m.Verdict()

    def _served(self, served: m.Served) -> None:
        agent = self.agents.get(served.agent)
        if agent is None:
            return
        agent.requests += 1
        agent.tokens += counted_tokens(served)
        self.changed.add(served.agent)
        sent = served.model, served.effort, served.tried_effort
        if sent == (agent.sent_model, agent.sent_effort, agent.tried_effort):
            return
        agent.sent_model, agent.sent_effort, agent.tried_effort = sent
        effort_differs = None not in sent and served.effort != served.tried_effort
        same_model = served_as_asked(served.model, served.tried_model, self.models.environment)
        self.journal.append(
            Entry(
                "served",
                agent=served.agent,
                type=agent.binding.type,
                model=served.tried_model,
                effort=served.tried_effort,
                served_model=served.model,
                served_effort=served.effort,
                differs=effort_differs or not same_model,
            )
        )


def counted_tokens(served: m.Served) -> int:
    """Cache reads are left out: they repeat the whole history on every request."""
    return served.input + served.cache_write + served.output
