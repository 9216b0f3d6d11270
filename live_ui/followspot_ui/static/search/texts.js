import { translator } from "../lib/i18n.js";

const en = {
  prompt: "Search all history",
  advice: "A search looks for the whole phrase, in any letter case, in commands, paths, output, edits and messages.",
  offer: "Also look in output, edits and messages",
  reads: "Also in files that were read",
  searching: "Searching…",
  found: { one: "{n} match in the text of sessions", other: "{n} matches in the text of sessions" },
  "found.some": "The newest {n} matches",
  nothing: "No session matches",
  more: "Show older matches",
  incomplete: "Archived sessions are left out: {reason}",
  "field.command": "command",
  "field.path": "path",
  "field.edit": "edit",
  "field.input": "input",
  "field.output": "output",
  "field.read": "file",
  "field.message": "message",

  dates: "Dates",
  "dates.today": "Today",
  "dates.last": "Last {n} days",
  "dates.all": "All time",
  "dates.since": "From",
  "dates.until": "To",
  "dates.apply": "Apply",

  importing: {
    one: "Importing history, newest first: {done} of {n} file",
    other: "Importing history, newest first: {done} of {n} files",
  },
  archive: "Live sessions are followed, but the archive is in trouble: {reason}",
};

const ru = {
  prompt: "Поиск по всей истории",
  advice: "Фраза ищется целиком, в любом регистре: в командах, путях, выводе, правках и сообщениях.",
  offer: "Искать также в выводе, правках и сообщениях",
  reads: "И в прочитанных файлах",
  searching: "Идёт поиск…",
  found: {
    one: "{n} совпадение в тексте сессий",
    few: "{n} совпадения в тексте сессий",
    many: "{n} совпадений в тексте сессий",
  },
  "found.some": "Последние совпадения: {n}",
  nothing: "Подходящих сессий нет",
  more: "Показать более ранние",
  incomplete: "Сессии из архива не учтены: {reason}",
  "field.command": "команда",
  "field.path": "путь",
  "field.edit": "правка",
  "field.input": "ввод",
  "field.output": "вывод",
  "field.read": "файл",
  "field.message": "сообщение",

  dates: "Даты",
  "dates.today": "Сегодня",
  "dates.last": "За {n} дней",
  "dates.all": "За всё время",
  "dates.since": "С",
  "dates.until": "По",
  "dates.apply": "Применить",

  importing: {
    one: "Импорт истории, начиная с новых: {done} из {n} файла",
    few: "Импорт истории, начиная с новых: {done} из {n} файлов",
    many: "Импорт истории, начиная с новых: {done} из {n} файлов",
  },
  archive: "Живые сессии отслеживаются, но с архивом неполадка: {reason}",
};

export const t = translator({ en, ru });
