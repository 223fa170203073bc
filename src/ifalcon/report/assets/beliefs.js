// What a step changed, and all that is believed after it.

const MAX_CHANGES = 12;
const MAX_BELIEFS = 200;

class BeliefView {
  constructor(story) {
    this.steps = story.steps;
    this.beliefs = new Map();
    this.applied = 0; // The steps whose changes the map has.
    byId("belief-filter").oninput = () => this.list();
  }

  show(index) {
    while (this.applied <= index) {
      for (const [atom, , reading] of this.steps[this.applied++].changes ?? []) this.set(atom, reading);
    }
    while (this.applied > index + 1) {
      for (const [atom, old] of (this.steps[--this.applied].changes ?? []).toReversed()) this.set(atom, old);
    }
    const changes = this.steps[index].changes ?? [];
    const lines = (page) => h("ul", page.map(changeLine));
    fill(byId("changes"), changes.length ? paged(changes, MAX_CHANGES, lines) : aside("None."));
    this.list();
  }

  set(atom, reading) {
    if (reading === false) this.beliefs.delete(atom);
    else this.beliefs.set(atom, reading);
  }

  list() {
    const query = byId("belief-filter").value;
    const atoms = [...this.beliefs.keys()].filter((atom) => !query || holds(atom, query)).sort();
    const line = (atom) => {
      const reading = this.beliefs.get(atom);
      return h("li", code(reading === true ? atom : `${atom} = ${spelled(reading)}`));
    };
    const shown = h("ul", atoms.slice(0, MAX_BELIEFS).map(line));
    fill(byId("beliefs"), atoms.length ? shown : aside("None."), more(atoms.length - MAX_BELIEFS));
  }
}

const spelled = (reading) => (reading === null || reading === false ? "unknown" : String(reading));

function changeLine([atom, old, reading]) {
  if (typeof reading === "boolean") {
    const sign = toned(reading ? "succeeded" : "failed", h("span.mark", reading ? "+" : "−"));
    return h("li.line", sign, code(atom));
  }
  const before = typeof old === "number" ? `${old} → ` : "";
  return h("li.line", h("span.mark", "="), code(`${atom} ${before}${spelled(reading)}`));
}
