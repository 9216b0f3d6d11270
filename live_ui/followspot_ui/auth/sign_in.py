"""The sign-in page. It has no script, so the browser's list of languages picks its language."""

import re
from html import escape

from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse

STYLES_PATH = "/static/sign-in.css"

_LANGUAGE = re.compile(r"(?:^|,)\s*(en|ru)\b")
_TEXTS = {
    "en": {
        "title": "Sign in",
        "advice": "Open the address that followspot printed when it started, or paste what this command prints:",
        "clone": "In a clone, run <code>scripts/run token</code>.",
        "label": "Token",
        "button": "Sign in",
        "wrong": "This token is wrong, or it has been replaced.",
        "ingest": "This token can only send events. Use the main token or the view token.",
    },
    "ru": {
        "title": "Вход",
        "advice": "Откройте адрес, который followspot напечатал при запуске, или вставьте вывод этой команды:",
        "clone": "В клоне репозитория запустите <code>scripts/run token</code>.",
        "label": "Токен",
        "button": "Войти",
        "wrong": "Токен неверный или уже заменён.",
        "ingest": "Этот токен годится только для отправки событий. Нужен основной токен или токен для просмотра.",
    },
}
_PAGE = """<!doctype html>
<html lang="{language}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title} · followspot</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="{styles}">
<main>
  <h1>followspot</h1>
  <p>{advice}</p>
  <pre>followspot token</pre>
  <p>{clone}</p>
  <form>
    {kept}
    <label>{label} <input name="token" type="password" autocomplete="current-password" required autofocus></label>
    {refusal}
    <button>{button}</button>
  </form>
</main>
</html>"""


def kept_query(request: HTTPConnection) -> list[tuple[str, str]]:
    """The address's parameters besides the token, such as the action that a notice links to."""
    return [(name, value) for name, value in request.query_params.multi_items() if name != "token"]


def sign_in_page(request: HTTPConnection, prefix: str, refusal: str | None = None) -> HTMLResponse:
    """The page that asks for a token. `refusal` is "wrong" or "ingest", for one that cannot open a page."""
    wanted = _LANGUAGE.search(request.headers.get("accept-language", "").lower())
    language = wanted[1] if wanted else "en"
    fields = (
        f'<input type="hidden" name="{escape(name)}" value="{escape(value)}">' for name, value in kept_query(request)
    )
    page = _PAGE.format(
        **_TEXTS[language],
        language=language,
        styles=escape(prefix) + STYLES_PATH,
        kept="".join(fields),
        refusal=f'<p role="alert">{_TEXTS[language][refusal]}</p>' if refusal else "",
    )
    return HTMLResponse(page, 401)
