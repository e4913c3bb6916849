"""The Flask application of the pages, with the API mounted beside it."""

import base64
import math
import secrets
from collections.abc import Collection
from contextlib import ExitStack

from flask import Flask, g, render_template, request, url_for
from flask.typing import ResponseReturnValue
from jinja2 import StrictUndefined
from werkzeug.exceptions import HTTPException
from werkzeug.middleware.dispatcher import DispatcherMiddleware

from appliance.amounts import amount_in_figures
from appliance.answers import propositions_of, ratio_in_figures, ratios_of
from appliance.samples import first_page_with_writing
from appliance.settings import is_packaged
from appliance.station.station import Station
from appliance.store.bank.accounts import RULES
from appliance.store.bank.reviews import OUTCOMES
from appliance.store.cases import STATUSES
from appliance.store.database import StoreDamaged
from appliance.store.keys import MIN_PASSPHRASE
from appliance.store.users import MIN_PASSWORD
from appliance.work.jobs import png
from models.evidence.opinion import SCALE
from models.signatures.references import MOST as MOST_REFERENCES
from scanner.errors import SamehandError
from scanner.page import Raster
from webui import sessions
from webui.api import create_api
from webui.audit_wording import role_names
from webui.language import LANGUAGES, _, language, moment, translated_error
from webui.pages import access, admin, backups, desk, device, forms, kiosk, people
from webui.pages.bank import accounts, cards, review, roster
from webui.protection import MAX_UPLOAD_BYTES, at_the_device, failure_of, protect
from webui.verdicts import verdict_of


def _failure(message: str, status: int) -> ResponseReturnValue:
    if "X-Fragment" in request.headers:
        return message, status, {"Content-Type": "text/plain; charset=utf-8"}
    return render_template("failure.html", message=message), status


def _offer_restore(error: StoreDamaged) -> ResponseReturnValue:
    if "X-Fragment" not in request.headers:
        return render_template("access/damaged.html", error=error), 507
    return forms.go(url_for("backups.restore")) if request.method == "POST" else _failure(translated_error(error), 507)


def _refused(error: SamehandError) -> ResponseReturnValue:
    if isinstance(error, StoreDamaged):
        access.note_damage()
        if at_the_device() and request.endpoint != "backups.restore":
            return _offer_restore(error)
    return _failure(translated_error(error), 429 if isinstance(error, sessions.Throttled) else failure_of(error)[0])


def _http_error(error: HTTPException) -> ResponseReturnValue:
    messages = {
        403: _("You may not open this page. Ask an administrator."),
        404: _("There is no such page. Check the address."),
        413: _("The upload is over {limit} MB, or has too many files. Send less.", limit=MAX_UPLOAD_BYTES // 10**6),
        500: _("Something went wrong inside samehand. Try again, and report it if it stays."),
    }
    return _failure(messages.get(error.code or 500, _("The request was not understood. Try again.")), error.code or 500)


def _figure(value: float) -> str:
    return f"{float(f'{value:.3g}'):g}" if math.isfinite(value) else "–"


def _data_url(picture: Raster | bytes, image_format: str = "png") -> str:
    content = picture if isinstance(picture, bytes) else png(picture)
    return f"data:image/{image_format};base64,{base64.b64encode(content).decode()}"


def create_app(station: Station, hosts: Collection[str] = ()) -> Flask:
    app = Flask(__name__)
    app.secret_key = secrets.token_bytes(32)
    app.config.update(SESSION_COOKIE_NAME="samehand", SESSION_COOKIE_SAMESITE="Strict")
    app.session_interface = sessions.Cookies()
    protect(app, station, hosts)

    @app.before_request
    def begin() -> ResponseReturnValue | None:
        g.user, g.held = None, ExitStack()
        return sessions.guard()

    @app.teardown_request
    def end(error: BaseException | None) -> None:
        g.get("held", ExitStack()).close()

    for module in (access, kiosk, desk, people, admin, backups, device, accounts, cards, review, roster):
        app.register_blueprint(module.pages)
    app.register_error_handler(SamehandError, _refused)
    app.register_error_handler(HTTPException, _http_error)
    app.jinja_env.undefined = StrictUndefined
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.globals.update(
        _=_,
        language=language,
        csrf_token=sessions.csrf_token,
        station=station,
        on_the_appliance=lambda: is_packaged() and at_the_device(),
        role_names=role_names,
        LANGUAGES=LANGUAGES,
        MIN_PASSPHRASE=MIN_PASSPHRASE,
        MIN_PASSWORD=MIN_PASSWORD,
        MOST_REFERENCES=MOST_REFERENCES,
        PAGE_ROWS=forms.PAGE_ROWS,
        OUTCOMES=OUTCOMES,
        RULES=RULES,
        SCALE=SCALE,
        STATUSES=STATUSES,
    )
    app.jinja_env.filters.update(
        error_message=translated_error,
        amount=lambda amount: "" if amount is None else amount_in_figures(amount, ","),
        moment=moment,
        propositions_of=propositions_of,
        ratio_in_figures=ratio_in_figures,
        ratios_of=ratios_of,
        verdict_of=verdict_of,
        first_page_with_writing=first_page_with_writing,
        signed="{:+.2f}".format,
        figure=_figure,
        data_url=_data_url,
    )
    app.wsgi_app = DispatcherMiddleware(app.wsgi_app, {"/api/v1": create_api(station, hosts)})  # type: ignore[method-assign]
    return app
