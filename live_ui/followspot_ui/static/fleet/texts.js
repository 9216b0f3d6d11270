import { translator } from "../lib/i18n.js";

const en = {
  title: "Sessions",
  actions: { one: "{n} action", other: "{n} actions" },
  red: "{n} red",
  "empty.title": "No sessions yet",
  "empty.watched": "Start an agent, and its session appears here. These folders are watched:",
  "empty.unwatched": "No folders are watched. Start followspot with --watch PATH to follow recordings.",
  "empty.missing": "not there yet",
  "empty.send": "Or send events from anywhere:",
};

const ru = {
  title: "Сессии",
  actions: { one: "{n} действие", few: "{n} действия", many: "{n} действий" },
  red: { one: "{n} красное", other: "{n} красных" },
  "empty.title": "Сессий пока нет",
  "empty.watched": "Запустите агента, и его сессия появится здесь. Под наблюдением эти папки:",
  "empty.unwatched": "Папок под наблюдением нет. Чтобы следить за записями, запустите followspot с --watch ПУТЬ.",
  "empty.missing": "пока не создана",
  "empty.send": "Или отправьте события откуда угодно:",
};

export const t = translator({ en, ru });
