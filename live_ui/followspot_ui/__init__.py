"""The gateway: the routes, the live feeds and the page."""

from followspot_ui.http.paths import register_id_convertor

register_id_convertor()  # routes are compiled as their modules are imported
