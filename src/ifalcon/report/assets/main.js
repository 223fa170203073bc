// The report on one agent: its views, the current step, and the keyboard.

const VIEWS = ["run", "library", "recalls", "learning"];

class Report {
  constructor(story, view) {
    for (const course of story.courses) {
      const parent = story.courses[course.parent]; // It comes before its children.
      course.depth = (parent?.depth ?? 0) + (course.source ? 1 : 0);
      course.root = parent?.root ?? course;
    }
    this.story = story;
    this.planNames = new Set(story.plans.map((plan) => plan.name));
    this.timeline = new Timeline(this, story);
    this.panels = [this.timeline, new IntentionView(this, story), new BeliefView(story)];
    this.views = {
      run: { open: () => this.redraw() },
      library: new LibraryView(this, story),
      recalls: new RecallView(this, story),
      learning: new LearningView(this, story),
    };
    this.index = Math.max(0, story.steps.findIndex((step) => step.kind === "action"));
    this.summarise();
    this.open(view);
  }

  summarise() {
    const { steps, domain, agent } = this.story;
    const count = (test) => steps.filter(test).length;
    const outcomes = count((step) => step.kind === "outcome");
    const reached = count((step) => step.kind === "outcome" && step.ending === "succeeded");
    const disturbances = count((step) => step.kind === "world");
    const failures = count((step) => step.kind !== "outcome" && step.ending === "failed");
    const totals = [
      outcomes > 0 && `${number(reached)} of ${counted(outcomes, "attempt")} succeeded`,
      counted(count((step) => step.kind === "action"), "action"),
      failures > 0 && counted(failures, "failed action"),
      disturbances > 0 && counted(disturbances, "disturbance"),
    ];
    document.title = `${domain || agent} · ifalcon report`;
    fill(byId("domain"), domain || agent);
    fill(byId("totals"), totals.filter(Boolean).join(" · "));
    byId("surprise").disabled = !steps.some(surpriseOf);
    fill(byId("total"), number(steps.length));
    [byId("slider").max, byId("number").max] = [steps.length - 1, steps.length];
  }

  open(view, subject) {
    this.view = view;
    for (const name of VIEWS) byId(name).hidden = name !== view;
    choose(document.querySelector("nav"), document.querySelector(`[data-view=${view}]`));
    this.views[view].open(subject);
  }

  go(index) {
    this.index = clamp(Math.round(index), 0, this.story.steps.length - 1);
    if (this.view === "run") this.showStep();
    else this.open("run");
  }

  /** Go to the nearest step in a direction that passes a test, round the end if need be. */
  seek(direction, test) {
    const { steps } = this.story;
    for (let distance = 1; distance <= steps.length; distance++) {
      const index = (this.index + direction * distance + steps.length) % steps.length;
      if (test(steps[index], index)) {
        this.go(index);
        return true;
      }
    }
    return false;
  }

  /** Go to the next step that mentions some text, or at which a goal or plan that does begins. */
  find(query) {
    const named = this.story.courses.filter((course) => holds(`${course.goal} ${course.plan ?? ""}`, query));
    const starts = new Set(named.map((course) => course.start));
    return this.seek(1, (step, index) => starts.has(index) || holds(step.text, query));
  }

  redraw() {
    if (this.view !== "run") return;
    this.timeline.layOut();
    this.showStep();
  }

  showStep() {
    const step = this.story.steps[this.index];
    [byId("slider").value, byId("number").value] = [this.index, this.index + 1];
    byId("slider").ariaValueText = `${this.index + 1}: ${step.text}`;
    const lead = { action: "The agent takes ", world: "The world takes " }[step.kind];
    fill(
      byId("now"),
      h("span", lead ? [lead, code(step.text)] : clipped(step.text, 300)),
      step.kind === "world" && badge("outside change"),
      step.kind === "action" && badge(step.source),
      step.ending && badge(step.ending),
      step.cause && h("small", clipped(step.cause, 300)),
    );
    for (const panel of this.panels) panel.show(this.index);
  }

  planLink(name) {
    return this.planNames.has(name) ? button("link", () => this.open("library", name), name) : h("b", name);
  }
}

function start(stories) {
  let report = new Report(stories[0], "run");
  const query = byId("find").elements[0];
  const keys = {
    arrowleft: (stride) => report.go(report.index - stride),
    arrowright: (stride) => report.go(report.index + stride),
    home: () => report.go(0),
    end: () => report.go(Infinity),
    p: () => report.seek(-1, surpriseOf),
    n: () => report.seek(1, surpriseOf),
    "/": () => query.select(),
  };
  document.onkeydown = (event) => {
    const { key, target, shiftKey, ctrlKey, metaKey, altKey } = event;
    if (key === "Escape") target.blur();
    if (ctrlKey || metaKey || altKey || target.matches("select, input:not([type=range])")) return;
    const command = report.view === "run" && keys[key.toLowerCase()];
    if (command) command(shiftKey ? 10 : 1);
    else if (/^[1-4]$/.test(key)) report.open(VIEWS[key - 1]);
    else return;
    event.preventDefault();
  };
  byId("back").onclick = () => keys.arrowleft(1);
  byId("forward").onclick = () => keys.arrowright(1);
  byId("surprise").onclick = keys.n;
  byId("slider").oninput = ({ target }) => report.go(target.valueAsNumber);
  byId("number").onchange = ({ target }) => report.go((target.valueAsNumber || 1) - 1);
  query.oninput = () => query.setCustomValidity("");
  byId("find").onsubmit = (event) => {
    event.preventDefault();
    if (report.find(query.value)) return;
    query.setCustomValidity("No step mentions this.");
    query.reportValidity();
  };
  for (const tab of document.querySelectorAll("nav button")) tab.onclick = () => report.open(tab.dataset.view);
  fill(byId("agent"), stories.map((story) => h("option", story.agent)));
  byId("agents").hidden = stories.length < 2;
  byId("agent").onchange = ({ target }) => (report = new Report(stories[target.selectedIndex], report.view));
  window.onresize = matchMedia("(prefers-color-scheme: dark)").onchange = () => report.redraw();
}

start(JSON.parse(byId("data").textContent));
