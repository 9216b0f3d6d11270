// A body for each kind of action. The type checker refuses a kind that has none.

import { automation } from "./kinds/automation.js";
import { code } from "./kinds/code.js";
import { edit } from "./kinds/edit.js";
import { handbook } from "./kinds/handbook.js";
import { knowledge } from "./kinds/knowledge.js";
import { plan } from "./kinds/plan.js";
import { question } from "./kinds/question.js";
import { read } from "./kinds/read.js";
import { search } from "./kinds/search.js";
import { skill } from "./kinds/skill.js";
import { subtask } from "./kinds/subtask.js";
import { terminal } from "./kinds/terminal.js";
import { todo } from "./kinds/todo.js";
import { tool } from "./kinds/tool.js";
import { web } from "./kinds/web.js";
import { workflow } from "./kinds/workflow.js";

/** @import { ActionBody } from "./types.js" */

/** @type {Record<ActionBody["form"], (body: ActionBody) => import("../lib/dom.js").Child>} */
const BODIES = {
  automation,
  code,
  edit,
  handbook,
  knowledge,
  plan,
  question,
  read,
  search,
  skill,
  subtask,
  terminal,
  todo,
  tool,
  web,
  workflow,
};

/** @param {ActionBody} body */
export const bodyOf = (body) => BODIES[body.form](body);
