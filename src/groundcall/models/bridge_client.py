"""Requests through `pydantic_ai.direct`: attempts, retries and errors."""

import asyncio
from collections.abc import Callable, Container
from functools import partial

from pydantic_ai import direct
from pydantic_ai.messages import ModelResponse
from pydantic_ai.models import Model, infer_model

from groundcall.core.blocking import after_fork, in_thread
from groundcall.core.errors import GroundcallError, MissingExtraError, ModelError, UsageError
from groundcall.core.log import log
from groundcall.models.bridge_failures import blocked_prompt, failure_of, quoted
from groundcall.models.failures import Failure
from groundcall.models.fallbacks import Fallback, fallbacks_for
from groundcall.wire import bridge
from groundcall.wire.exchange import Completion, Request
from groundcall.wire.outputs import unfenced
from groundcall.wire.profiles import Profile, profile_of

_EXTRAS = {"google": "google", "google-cloud": "google", "bedrock": "bedrock", "mistral": "mistral"}


def name_of(model: str | Model) -> str:
    """As `PROVIDER:NAME`."""
    if isinstance(model, Model):
        return f"{model.system}:{model.model_name}"
    if not isinstance(model, str) or not all(model.partition(":")):
        raise UsageError(
            f"{model!r} does not name a pydantic-ai model. Give its PROVIDER:NAME, as in "
            "'pydantic-ai:google:gemini-3-pro-preview', or pass one of its Model objects to PydanticAI."
        )
    return model


class BridgeClient:
    """See `PydanticAI` for the options."""

    def __init__(self, model: str | Model, name: str, *, timeout: float, max_retries: int, strict: bool):
        self._given, self._name, self._timeout, self._max_retries = model, name, timeout, max_retries
        self.profile = profile_of(name_of(model).partition(":")[2])._replace(strict=strict)
        if isinstance(model, Model) and "cache" in (model.settings or {}):
            self.profile = self.profile._replace(cache="off")  # The model's own setting then holds.
        self._forget_models()
        after_fork(self._forget_models)

    def _forget_models(self) -> None:
        self._models: dict[asyncio.AbstractEventLoop, Model] = {}

    async def complete(self, request: Request, on_text: Callable[[str], None] | None) -> Completion:
        model = await self._model()
        profile = self.profile
        given_up: dict[Fallback, Failure] = {}
        retries = 0
        while True:
            attempt = _Attempt(model, on_text, self._timeout)
            try:
                completion = await attempt.make(request, profile)
                break
            except Failure as caught:
                failure = caught
            # A second attempt would say other words than those that the user has already read.
            if attempt.delivered:
                raise self._error(failure, model, retries + 1)
            if fallback := _way_around(failure, request, profile, tried=given_up):
                given_up[fallback] = failure
                profile = profile.updated(fallback.facts)
            elif failure.retry and retries < self._max_retries:
                await asyncio.sleep(failure.delay(retries))
                retries += 1
            else:
                raise self._error(failure, model, retries + 1)
        # Only now is it known that these features were the cause.
        for fallback, failure in given_up.items():
            self._give_up(fallback, quoted(failure, model))
        if request.output:
            completion.message.text = unfenced(completion.message.text)
        return completion

    def _give_up(self, fallback: Fallback, reason: str) -> None:
        before, self.profile = self.profile, self.profile.updated(fallback.facts)
        if self.profile != before:
            log.warning("%s goes on without %s: %s.", self._name, fallback.feature, reason)

    async def _model(self) -> Model:
        """An SDK's connections belong to one event loop, so a name gets a model for each loop."""
        if isinstance(self._given, Model):
            return self._given
        loop = asyncio.get_running_loop()
        model = self._models.get(loop)
        if model is None:
            # The SDKs read files as they look for credentials.
            model = await in_thread(partial(self._named, self._given))
            self._models = {key: kept for key, kept in self._models.items() if not key.is_closed()} | {
                loop: model
            }
        return model

    def _named(self, name: str) -> Model:
        try:
            return infer_model(name)
        except Exception as error:
            extra = _EXTRAS.get(name.partition(":")[0])
            if extra and isinstance(error, ImportError):
                raise MissingExtraError(self._name, extra) from None
            raise self._error(Failure("cannot be set up", str(error)), None, 1) from None

    def _error(self, failure: Failure, model: Model | None, attempts: int) -> ModelError:
        detail = quoted(failure, model)
        advice = failure.advice.format(key_variable="of its provider", url_variable="of its provider")
        tries = f" ({attempts} attempts)" if attempts > 1 else ""
        return ModelError(
            f"{self._name} {failure.what}{tries}{detail and ': '}{detail}. {advice}".rstrip(),
            status=failure.status,
            code=failure.error.code if failure.error else None,
            kind=failure.kind,
        )


def _way_around(
    failure: Failure, request: Request, profile: Profile, *, tried: Container[Fallback]
) -> Fallback | None:
    """A feature that the server has refused, that the request has, and that it can do without."""

    def written(facts: Profile) -> object:
        return (
            bridge.parameters(request, facts),
            bridge.model_settings(request, facts),
            facts.user_after_result,
        )

    for fallback in fallbacks_for(failure):
        if fallback not in tried and written(profile.updated(fallback.facts)) != written(profile):
            return fallback
    return None


class _Attempt:
    """One request and its reply."""

    def __init__(self, model: Model, on_text: Callable[[str], None] | None, timeout: float) -> None:
        self.delivered = False
        self._model, self._on_text, self._timeout = model, on_text, timeout
        self._wire = bridge.Bridge(model.system)
        self._listener_error: Exception | None = None

    async def make(self, request: Request, profile: Profile) -> Completion:
        """Raises `Failure`, or whatever `on_text` raised."""
        try:
            async with asyncio.timeout(self._timeout) as deadline:
                response = await self._response(request, profile, deadline)
        except TimeoutError:
            what = f"was silent for {self._timeout:g} seconds"
            raise Failure(what, advice="Try again, or raise the model's timeout.", retry=True) from None
        except GroundcallError:
            raise
        except Exception as error:
            raise failure_of(error) from None
        if self._listener_error:
            raise self._listener_error
        if blocked := blocked_prompt(response):
            raise blocked
        completion = self._wire.completion(response)
        if self._on_text and completion.detail == bridge.NO_REASON:
            raise Failure("broke off in the middle of its reply", advice="Try again.", retry=True)
        return completion

    async def _response(self, request: Request, profile: Profile, deadline: asyncio.Timeout) -> ModelResponse:
        if not _enforces_output(self._model):
            profile = profile._replace(output="words")
        parameters, settings = bridge.parameters(request, profile), bridge.model_settings(request, profile)
        # As pydantic-ai's own agent does. It fits the ids of calls, among other things, to the provider.
        messages = self._model.prepare_messages(self._wire.messages(request.messages, profile), parameters)
        if self._on_text is None:
            return await direct.model_request(
                self._model, messages, model_settings=settings, model_request_parameters=parameters
            )
        async with direct.model_request_stream(
            self._model, messages, model_settings=settings, model_request_parameters=parameters
        ) as stream:
            async for event in stream:
                deadline.reschedule(asyncio.get_running_loop().time() + self._timeout)
                if text := bridge.text_in(event):
                    self.delivered = True
                    try:
                        self._on_text(text)
                    except Exception as error:  # Kept from the SDK, which would take it for its own.
                        self._listener_error = error
                        break
            return stream.get()


def _enforces_output(model: Model) -> bool:
    try:
        return model.profile.get("supports_json_schema_output", False)
    except NotImplementedError:  # A `FallbackModel` has no profile of its own.
        return False
