// The timeline: the whole run above, and below it the steps nearby under the goals that they serve.
// Both are canvases, so drawing costs the same however long the run is.

const STEP_WIDTH = 76;
const ROW_HEIGHT = 20;
const MAX_ROWS = 7;
const MARK_HEIGHT = 8;

/** Return the tone of what is remarkable about a step, if anything is. */
function surpriseOf(step) {
  if (step.ending === "failed") return "failed";
  if (step.kind === "world" || step.kind === "news") return "outside change";
  return step.notes?.length ? "note" : null;
}

/** A reflex, or a plan that is taken in passing, has the empty goal. */
const goalOf = (course) => (course.goal === "(and)" ? "in passing" : course.goal);

/** Return the courses from the root of the intention down to a step. */
function pathTo(story, step) {
  const path = [];
  for (let id = step.course; id !== null; id = story.courses[id].parent) path.push(story.courses[id]);
  return path.reverse();
}

class Timeline {
  constructor(report, story) {
    this.story = story;
    this.depths = story.steps.map((step) => story.courses[step.course]?.depth ?? 0);
    this.deepest = this.depths.reduce((a, b) => Math.max(a, b), 1);
    this.rows = Math.min(this.deepest, MAX_ROWS);
    this.first = 0;
    byId("nearby").style.height = `${(this.rows + 1) * ROW_HEIGHT + 8}px`;
    byId("nearby").onclick = ({ offsetX }) => report.go(this.first + Math.floor(offsetX / this.pitch));
    const tones = new Set(story.steps.flatMap((step) => [step.source, surpriseOf(step)]));
    const known = [...SOURCES, "failed", "outside change", "note"];
    const guide = h("small", "Above, the whole run by depth of intention. Below, nearby steps under their goals.");
    fill(byId("legend"), legend(known.filter((tone) => tones.has(tone))), guide);
  }

  /** Draw what changes only with the window's size or colours. */
  layOut() {
    const { steps } = this.story;
    const keys = [...byId("legend").querySelectorAll(".key")];
    this.colours = new Map(keys.map((key) => [key.dataset.tone, styleOf(key, "--tone")]));
    const [pen, width, height] = penFor(byId("overview"));
    const columns = Math.min(steps.length, Math.floor(width / 2));
    const pitch = width / columns;
    byId("slider").style.width = `${width - pitch + 3}px`; // So its thumb stops mid-column.
    for (let column = 0; column < columns; column++) {
      const [from, to] = [column, column + 1].map((c) => Math.floor((c * steps.length) / columns));
      const shown = steps.slice(from, to);
      const depth = this.depths.slice(from, to).reduce((a, b) => Math.max(a, b), 0.3);
      const bar = ((height - MARK_HEIGHT - 3) * depth) / this.deepest;
      const [x, thickness] = [column * pitch, pitch > 4 ? pitch - 1 : pitch];
      const acted = shown.find((step) => step.source === "searched") ?? shown.find((step) => step.source);
      paint(pen, this.colour(acted?.source), 0.55, x, height - bar, thickness, bar);
      const surprises = shown.map(surpriseOf).filter(Boolean);
      const strength = Math.max(0.25, Math.sqrt(surprises.length / shown.length));
      if (surprises.length) paint(pen, this.colour(surprises[0]), strength, x, 0, thickness, MARK_HEIGHT);
    }
  }

  show(index) {
    const { steps } = this.story;
    const [pen, width, height] = penFor(byId("nearby"));
    const count = clamp(Math.floor(width / STEP_WIDTH), 1, steps.length);
    this.pitch = width / count;
    this.first = clamp(index - (count >> 1), 0, steps.length - count);
    const shown = steps.slice(this.first, this.first + count);
    const paths = shown.map((step) => pathTo(this.story, step).filter((course) => course.source));
    const skipped = Math.max(0, paths[index - this.first].length - this.rows);
    for (let row = 0; row < this.rows; row++) {
      const courses = paths.map((path) => path[row + skipped]);
      for (let from = 0, to = 1; from < count; from = to++) {
        while (to < count && courses[to] === courses[from]) to++;
        const course = courses[from];
        if (!course) continue;
        const active = from <= index - this.first && index - this.first < to;
        const label = goalOf(course).replace(/^\(|\)$/g, "");
        this.box(pen, from, to, row * ROW_HEIGHT + 2, course.source, active ? 0.42 : 0.16, label);
      }
    }
    shown.forEach((step, column) => {
      const tone = step.kind === "action" && step.ending !== "failed" ? null : surpriseOf(step);
      const label = step.kind === "action" ? step.text.match(/[^\s()]*(?=[\s)]|$)/)[0] : step.kind;
      this.box(pen, column, column + 1, height - ROW_HEIGHT - 1, tone, tone ? 0.4 : 0.2, label);
    });
    pen.strokeStyle = styleOf(document.body, "--ink");
    pen.lineWidth = 1.5;
    pen.strokeRect((index - this.first) * this.pitch + 1, height - ROW_HEIGHT - 1, this.pitch - 3, ROW_HEIGHT - 2);
  }

  box(pen, from, to, y, tone, strength, label) {
    const [x, width] = [from * this.pitch + 1, (to - from) * this.pitch - 3];
    paint(pen, this.colour(tone), strength, x, y, width, ROW_HEIGHT - 2);
    let text = clipped(label, Math.floor(width / 4));
    while (text.length > 2 && pen.measureText(text).width > width - 7) text = clipped(text, text.length - 2);
    pen.fillStyle = styleOf(document.body, "--ink");
    pen.fillText(text, x + 4, y + 13);
  }

  colour(tone) {
    return this.colours.get(tone) ?? styleOf(document.body, "--muted");
  }
}

const styleOf = (element, property) => getComputedStyle(element).getPropertyValue(property);

/** Clear a canvas, and return its context with its size in CSS pixels. */
function penFor(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `11px ${styleOf(document.body, "font-family")}`;
  return [pen, width, height];
}

function paint(pen, colour, strength, ...rectangle) {
  [pen.fillStyle, pen.globalAlpha] = [colour, strength];
  pen.fillRect(...rectangle);
  pen.globalAlpha = 1;
}
