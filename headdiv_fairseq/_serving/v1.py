"""Our own routes: all that the page shows."""

from dataclasses import asdict

from fastapi import APIRouter, Depends, Request

from .._options.serving import MOST_OUTPUTS, MOST_TERMS, MOST_TEXTS
from .._reports.terminal import differing_spans
from .._selection.translation import KINDS, Translation
from . import schemas
from .admission import Admission
from .service.service import Order


def routes(admission: Admission) -> APIRouter:
    async def check_key(request: Request) -> None:
        admission.check_key(request)

    router = APIRouter(tags=["headdiv"], dependencies=[Depends(check_key)])
    service, directions = admission.service, admission.service.directions

    @router.get("/model")
    async def model() -> schemas.ModelAnswer:
        """Its directions, and the server's defaults and limits."""
        source, target = (directions.codes[each] for each in directions.default)
        characters = admission.options.max_characters
        return schemas.ModelAnswer(
            name=service.weights.name,
            languages=directions.languages,
            source=source,
            target=target,
            m=service.options.outputs,
            variety=service.options.variety,
            heads=service.heads_to_show,
            has_attention=not service.is_llm,
            doubts=KINDS,
            limits=schemas.Limits(characters=characters, sentences=MOST_TEXTS, m=MOST_OUTPUTS, terms=MOST_TERMS),
        )

    @router.post("/sentences")
    async def sentences(request: Request, asked: schemas.SentencesQuestion) -> schemas.SentencesAnswer:
        """A text's sentences, with what lies between them."""
        admission.check_size([asked.text])
        order = Order(directions.find(asked.source, asked.target), service.checked_options(None, ()))
        found, after = await admission.wait_for(request, lambda: service.sentences(asked.text, order))
        return schemas.SentencesAnswer(
            sentences=[schemas.Sentence(before=before, text=text) for before, text in found], after=after
        )

    @router.post("/translate")
    async def translate(request: Request, asked: schemas.TranslateQuestion) -> schemas.TranslateAnswer:
        """Each sentence's different translations, best first, with their doubts."""
        admission.check_size(asked.sentences)
        options = service.checked_options(asked.m, asked.varieties)
        order = Order(directions.find(asked.source, asked.target), options, _rows(asked.glossary))
        found = await admission.wait_for(request, lambda: service.translate(asked.sentences, order))
        return schemas.TranslateAnswer(
            results=[
                schemas.Result(source=source, choices=list(map(_choice, (each.variety for each in options), records)))
                for source, records in zip(asked.sentences, found, strict=True)
            ]
        )

    @router.post("/suggest")
    async def suggest(request: Request, asked: schemas.SuggestQuestion) -> schemas.SuggestAnswer:
        """Ways to go on from a prefix, each with another next word. Without a space at its end, it is completed."""
        direction, terms = directions.find(asked.source, asked.target), _rows(asked.glossary)
        found = await admission.wait_for(
            request, lambda: service.suggest(asked.sentence, asked.prefix, asked.m, direction, terms)
        )
        return schemas.SuggestAnswer(suggestions=found)

    @router.post("/align")
    async def align(request: Request, asked: schemas.AlignQuestion) -> schemas.AlignAnswer:
        """Each word of any translation, with the words of the sentence that attention links to it."""
        direction = directions.find(asked.source, asked.target)
        found = await admission.wait_for(request, lambda: service.links(asked.sentence, asked.translation, direction))
        return schemas.AlignAnswer(
            links=[schemas.Link(start=start, end=end, source=own) for (start, end), own in found]
        )

    @router.post("/heads")
    async def heads(request: Request, asked: schemas.HeadsQuestion) -> schemas.HeadsAnswer:
        """What each head points at after the prefix, and the translation that copying it for that step gives."""
        direction = directions.find(asked.source, asked.target)
        found = await admission.wait_for(request, lambda: service.heads(asked.sentence, asked.prefix, direction))
        return schemas.HeadsAnswer(
            words=found.words,
            heads=[schemas.Head(**asdict(each), weights=found.weights[each.head]) for each in found.translations],
        )

    return router


def _rows(glossary: list[schemas.Term]) -> tuple[tuple[str, str], ...]:
    return tuple((each.source, each.target) for each in glossary)


def _choice(variety: float | None, found: list[Translation]) -> schemas.Choice:
    listed = [schemas.Alternative(**vars(each), differing=differing_spans(found[0].text, each.text)) for each in found]
    return schemas.Choice(variety=variety, translations=listed)
