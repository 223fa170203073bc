// The library as a graph of goals, plans and steps, and one plan's weights.

const PLANS_PER_PAGE = 24;
const MAX_TARGETS = 60; // Nodes in the column of subgoals and actions.
const MAX_CELLS = 160; // Propositions in the picture of a field.
const NODE_PITCH = 36;
const COLUMNS = [[0, 22], [32, 66], [76, 100]]; // Each one's edges, in percent of the width.

class LibraryView {
  constructor(report, story) {
    Object.assign(this, { report, story });
    const families = groupBy(story.plans, (plan) => plan.goals[0]);
    this.plans = [...families.values()].flat();
    this.uses = groupBy(story.courses, (course) => course.plan);
    this.chosen = this.plans[0];
    byId("plan-filter").oninput = () => this.draw();
  }

  open(name) {
    if (name !== undefined) {
      this.chosen = this.plans.find((plan) => plan.name === name);
      byId("plan-filter").value = "";
    }
    const { orders } = this.story;
    const texts = (page) => page.map((text) => h("pre", text));
    fill(byId("orders"), orders.length > 0 && [h("h2", "Goal orders"), paged(orders, 5, texts)]);
    byId("plan").hidden = !this.chosen;
    this.draw();
    if (this.chosen) this.describe(this.chosen);
  }

  draw() {
    const query = byId("plan-filter").value;
    const plans = this.plans.filter((plan) => holds(plan.text, query));
    const none = this.plans.length
      ? aside("No plan matches.")
      : aside("There are no plans to show. To add a library, run ", code("ifalcon report"), " with ", code("--library"), ".");
    const first = Math.max(0, plans.indexOf(this.chosen));
    fill(byId("graph"), plans.length ? paged(plans, PLANS_PER_PAGE, (page) => this.graph(page), first) : none);
  }

  /** Recursion would tangle one node for each goal, so a goal stands again where it is posted. */
  graph(plans) {
    const all = (field) => [...new Set(plans.flatMap((plan) => plan[field]))];
    const [goals, subgoals, actions] = ["goals", "subgoals", "actions"].map(all);
    const targets = [...subgoals, ...actions].slice(0, MAX_TARGETS);
    const height = NODE_PITCH * Math.max(goals.length, plans.length, targets.length);
    const y = (item, column) => (height * (column.indexOf(item) + 0.5)) / column.length;
    const place = (element, column, top) => {
      const [left, right] = COLUMNS[column];
      Object.assign(element.style, { left: `${left}%`, width: `${right - left}%`, top: `${top}px` });
      return Object.assign(element, { title: element.textContent });
    };
    const edge = (column, from, to) => {
      const [a, b] = [COLUMNS[column][1], COLUMNS[column + 1][0]];
      return svg("path", { d: `M${a},${from} C${(a + b) / 2},${from} ${(a + b) / 2},${to} ${b},${to}` });
    };
    const edges = plans.map((plan) => {
      const posted = [...plan.subgoals, ...plan.actions].filter((target) => targets.includes(target));
      return svg(
        "g",
        {},
        plan.goals.map((goal) => edge(0, y(goal, goals), y(plan, plans))),
        posted.map((target) => edge(1, y(plan, plans), y(target, targets))),
      );
    });
    const highlight = () => {
      choose(graph, nodes[plans.indexOf(this.chosen)]);
      edges.forEach((group, row) => group.classList.toggle("chosen", plans[row] === this.chosen));
    };
    const nodes = plans.map((plan) => {
      const pick = () => {
        this.describe((this.chosen = plan));
        highlight();
      };
      const uses = h("small", ` ${number(this.uses.get(plan.name)?.length ?? 0)}×`);
      return place(toned(plan.source, button("node", pick, h("span", plan.name), uses)), 1, y(plan, plans));
    });
    const label = (text) => h(actions.includes(text) ? "code.node.action" : "code.node.goal", h("span", text));
    const graph = h(
      "div.graph",
      svg("svg", { viewBox: `0 0 100 ${height}`, preserveAspectRatio: "none", "aria-hidden": true }, edges),
      goals.map((goal) => place(label(goal), 0, y(goal, goals))),
      nodes,
      targets.map((target) => place(label(target), 2, y(target, targets))),
    );
    graph.style.height = `${height}px`;
    highlight();
    const titles = ["Goal", "Plan, and its uses in this run", "Subgoals and actions"];
    const hidden = subgoals.length + actions.length - targets.length;
    return [h("div.titles", titles.map((title) => h("small", title))), graph, more(hidden)];
  }

  describe(plan) {
    const uses = this.uses.get(plan.name) ?? [];
    const failures = uses.filter((course) => course.ending === "failed").length;
    const visit = () => this.report.go((uses.find((use) => use.start > this.report.index) ?? uses[0]).start);
    const bars = (page) => page.map(([step, level]) => h("div.weight", meter(level), h("b", String(+level.toPrecision(6))), code(step)));
    fill(
      byId("plan"),
      h("h3", plan.name, " ", badge(plan.source)),
      uses.length
        ? aside(`Chosen ${counted(uses.length, "time")}, with ${counted(failures, "failure")}. `, button("link", visit, "Go to its next use"))
        : aside("Not chosen in this run."),
      h("pre", plan.text),
      h("h2", "Weights on the belief field"),
      this.field(plan.beliefs),
      h("h2", "Weights on the desire field"),
      this.field(plan.desires),
      h("h2", "Weight on the critic field"),
      h("div.weight", meter(plan.utility), h("b", number(plan.utility)), code("utility")),
      h("h2", "Gradient of the body"),
      paged(plan.gradient, 16, bars),
      aside("The most active step goes first."),
    );
  }

  /** Return a field as a strip with a pair of cells for each proposition, and the pairs that count. */
  field(pairs) {
    const { propositions } = this.story;
    const weights = new Map(pairs.map(([place, ...pair]) => [place, pair]));
    const cells = (pair) => h(pair ? "span.pair" : "span.pair.free", (pair ?? [1, 1]).map((w) => h(w ? "i.on" : "i")));
    const strip = propositions.slice(0, MAX_CELLS).map((text, place) => {
      const pair = weights.get(place);
      return Object.assign(cells(pair), { title: `${text}: ${(pair ?? [1, 1]).join(", ")}` });
    });
    const line = ([place, ...pair]) => h("div.pairs", cells(pair), h("b", pair.join(", ")), code(propositions[place]));
    return [
      h("div.strip", strip),
      paged(pairs, 12, (page) => page.map(line)),
      aside(`${number(propositions.length - pairs.length)} of ${number(propositions.length)} pairs are 1, 1: don't care.`),
    ];
  }
}
