"""The rules for sentences: which of the numbers that a reply asserts is its answer?"""

import re
from collections.abc import Sequence
from dataclasses import replace

from countboard.reader import cues
from countboard.reader.cut_off import is_cut, may_be_a_part
from countboard.reader.mentions import Mention, Subject, text_between
from countboard.reader.reading import Found, Reply
from countboard.reader.vocabulary import FILLER_WORDS, FUNCTION_WORDS, names_for, stem, words_in

_NAMED = (Subject.OBJECT, Subject.VARIETY)
_MAY_BE_THE_OBJECT = (*_NAMED, Subject.UNNAMED)
_OTHER_NOUNS = (Subject.SYNONYM, Subject.UNKNOWN)
_DANGLING = re.compile(r"(?:\b(?:and|the|a|has|have|is|are|with|of|plus|then|another|in|on)|[,+=:•])$")
_STARTS_A_CLAUSE = re.compile(r"(?:^|[.,;:(\n—]|\b(?:and|but|while|with|though|although))(?: only)? ?$")
_SENTENCE_ENDS = re.compile(
    r"(?: (?!on\b|in\b|at\b)[a-z]+)+(?: in (?:the|this) (?:image|picture|photo))? ?[.!]"
)
_ONE_MORE = re.compile(
    r"(?:^ ?|[.!] |\b(?:and|also|plus|next to|beside|behind|there is) )an? ((?:[a-z]+ )?[a-z]+(?<!s))\b"
)


def correction(reply: Reply) -> Found | None:
    """After "wait" or "actually", only what follows counts."""
    wholes = [mention for mention in _candidates(reply) if not mention.is_share]
    if not wholes:
        return None
    turns = [match.end() for match in cues.CORRECTION.finditer(reply.prose, wholes[0].end)]
    if not turns:
        return None
    revised = [mention for mention in wholes if mention.start >= turns[-1] and not _is_detail(mention)]
    later = replace(reply, mentions=[mention for mention in reply.mentions if mention.start >= turns[-1]])
    if revised:
        return next((found for rule in _AFTER_A_CORRECTION if (found := rule(later))), Found())
    is_amended = re.search(r"\b(?:another|more|missed|extra|fewer|wrong|mistake)\b", reply.prose[turns[-1] :])
    return Found() if reply.cut_off or is_amended else None


def stated_answer(reply: Reply) -> Found | None:
    answers = [
        mention
        for mention in reply.mentions
        if mention.subject is not Subject.OTHER
        and cues.ANSWER_BEFORE.search(mention.before)
        and not mention.is_share
    ]
    if not answers:
        return None
    last = answers[-1]
    if any(_opens_a_breakdown(last, mention) for mention in reply.mentions):
        return None
    return _found(reply, last)


def opening_number(reply: Reply) -> Found | None:
    """A number that stands alone at the start, unless a later total disagrees."""
    if not reply.mentions:
        return None
    first = reply.mentions[0]
    stands_alone = re.match(r"[ \"'\])}]*(?:[.!](?![.0-9])|\n|$|\(|—|- [a-z])", first.after)
    if not stands_alone or re.search(r"\w", reply.prose[: first.start]):
        return None
    alone = [
        m for m in reply.mentions if re.search(r"[\n.] ?$", m.before) and re.match(r"\.? ?(?:\n|$)", m.after)
    ]
    is_repeated = all(m.value == first.value for m in alone if not is_cut(reply, m))
    if not is_repeated or any(m.value != first.value for m in _totals(reply)[-1:]):
        return None
    return _found(reply, first)


def condition(reply: Reply) -> Found | None:
    """ "5 people, 2 of them wearing hats": the number that meets the question's condition."""
    seen: set[str] = set()
    meeting = []
    for index, mention in enumerate(reply.mentions):
        is_predicate = mention.subject is Subject.UNNAMED and re.match(
            r" (?:of|are|is|was|were|ha[sv]e?|[a-z]+ing|on|in)\b", mention.after
        )
        is_first_share = index == 0 and mention.is_share and mention.terms == reply.question.terms
        if is_predicate and mention.terms - seen and (index > 0 or is_first_share):
            meeting.append(mention)
        else:
            seen |= mention.terms
    meeting = [m for m in meeting if not m.is_placed and not re.match(r"[a-z ]*(?:\bnot\b|n't)", m.after)]
    if len(meeting) != 1 or any(m.start > meeting[0].start for m in _totals(reply)):
        return None
    is_about_one_of_many = meeting[0].is_share and re.match(r" of the", meeting[0].after)
    if is_about_one_of_many and len(reply.question.terms) == 1:
        return None
    return _found(reply, meeting[0], is_certain=False)


def total(reply: Reply) -> Found | None:
    totals = _totals(reply)
    return _found(reply, totals[-1]) if totals else None


def result(reply: Reply) -> Found | None:
    """The end of a calculation or an argument, if no further part is counted after it."""
    candidates = _candidates(reply)
    results = [m for m in candidates if cues.RESULT_BEFORE.search(m.before) and not m.is_share]
    if not results:
        return None
    last = results[-1]
    is_a_step = re.search(rf"(?:{cues.PLACE.pattern})[a-z0-9 ]*:[^.\n]*$", last.before)
    if is_a_step or (last.is_placed and not last.before.rstrip().endswith("=")):
        return None
    later = [m for m in candidates if m.start > last.start]
    if any(m.subject is Subject.OBJECT and not _is_detail(m) and m.value != last.value for m in later):
        return None
    is_worked_out = candidates[0] is not last or len(reply.mentions) > len(candidates)
    return _found(reply, last, is_certain=not last.before.rstrip().endswith("=")) if is_worked_out else None


def object_count(reply: Reply) -> Found | None:
    """The one number that is about all of the objects, where the rest are details."""
    candidates = [m for m in _candidates(reply) if not m.is_absence]
    absent = [m for m in reply.mentions if m.is_absence and m.subject is Subject.OBJECT and not m.is_placed]
    if absent:
        # After "no green squares", a count of squares is about the others.
        wanted = absent[0].terms & reply.question.nouns
        candidates = [m for m in candidates if m.subject is Subject.OBJECT and m.terms >= wanted]
    wholes = [m for m in candidates if not m.is_share]
    if len({m.value for m in wholes}) > 1 and cues.CONTRAST.search(reply.prose):
        wholes = _without_hint(wholes, reply)
    exact = [m for m in wholes if m.value is not None]
    named = [m for m in wholes if m.subject is Subject.OBJECT and not m.is_placed]
    if named:
        best = max(len(m.terms) for m in named)
        named = [m for m in named if len(m.terms) == best]
    chosen = _sum_of_the_rest(exact) or _agreed(named) or _headline(wholes)
    if chosen is None or _is_added_to(chosen, candidates, reply):
        return None
    if _leaves_some_out(chosen, reply) or _is_a_pronoun(chosen, reply):
        return None
    if chosen.subject is not Subject.OBJECT and _is_part_of_something_else(chosen, reply):
        return None
    return _found(reply, chosen, is_certain=False)


def absence(reply: Reply) -> Found | None:
    absences = [m for m in reply.mentions if m.is_absence and not m.is_share]
    if not absences or cues.REFUSAL.search(reply.prose):
        return None
    is_named = absences[0].subject is Subject.OBJECT
    rivals = (Subject.OBJECT,) if is_named else _MAY_BE_THE_OBJECT
    if any(m.value != 0 and m.subject in rivals for m in reply.mentions):
        return None
    return _found(reply, absences[0], is_certain=False)


def only_number(reply: Reply) -> Found | None:
    """One number with another word for the object: "three men", when asked for people."""
    mentions = [m for m in reply.mentions if m.subject is not Subject.OTHER]
    wholes = [m for m in mentions if not m.is_share]
    chosen = _sum_of_the_rest(wholes) or _headline(wholes)
    if chosen is None or chosen.subject is not Subject.SYNONYM or cues.REFUSAL.search(reply.prose):
        return None
    names_the_object = reply.question.nouns & set(map(stem, words_in(reply.prose[: chosen.start])))
    is_one_of_several = re.match(r"[a-z ]*(?:,| and) an? ", chosen.after)
    is_a_part = _is_added_to(chosen, mentions, reply) or _leaves_some_out(chosen, reply)
    if names_the_object or is_one_of_several or is_a_part:
        return None
    return _found(reply, chosen, is_certain=False)


_AFTER_A_CORRECTION = (stated_answer, total, result, object_count, absence)


def _candidates(reply: Reply) -> list[Mention]:
    return [mention for mention in reply.mentions if mention.subject in _MAY_BE_THE_OBJECT]


def _totals(reply: Reply) -> list[Mention]:
    is_named = any(mention.subject is Subject.OBJECT for mention in reply.mentions)
    totals = [
        mention
        for mention in reply.mentions
        if (mention.subject in _MAY_BE_THE_OBJECT or (mention.subject is Subject.SYNONYM and not is_named))
        and (cues.TOTAL_BEFORE.search(mention.before) or cues.TOTAL_AFTER.match(mention.after))
        and not mention.is_share
        and not cues.SUBTOTAL_BEFORE.search(mention.before)
    ]
    # "8 shapes in total, and 3 circles" is no total of circles.
    if is_named:
        totals = [m for m in totals if m.terms or m.subject is Subject.UNNAMED]
    return totals


def _opens_a_breakdown(first: Mention, second: Mention) -> bool:
    is_next = 0 < second.start - first.end < 30 and re.match(r"(?: [a-z]+){1,4},? (?:and|plus) ", first.after)
    return bool(is_next) and second.subject in _MAY_BE_THE_OBJECT and first.subject is not Subject.OBJECT


def _is_detail(mention: Mention) -> bool:
    is_subject_of_a_verb = mention.subject is Subject.UNNAMED and re.match(
        r" (?!in\b|here|total|is (?:the|my|correct|right)|or\b|to\b|and\b|but\b|rather|instead)[a-z]",
        mention.after,
    )
    starts_a_clause = _STARTS_A_CLAUSE.search(mention.before)
    return mention.is_share or mention.is_placed or bool(is_subject_of_a_verb and starts_a_clause)


def _without_hint(mentions: list[Mention], reply: Reply) -> list[Mention]:
    """A reply that repeats the prompt's hint and then contradicts it means the other number."""
    others = [m for m in mentions if m.value not in reply.question.hints]
    return others if any(not _is_detail(m) for m in others) else mentions


def _agreed(mentions: Sequence[Mention]) -> Mention | None:
    exact = [mention for mention in mentions if mention.value is not None]
    return exact[0] if len({mention.value for mention in exact}) == 1 else None


def _sum_of_the_rest(mentions: Sequence[Mention]) -> Mention | None:
    """ "7 birds: 3 crows and 4 gulls". Regions that happen to add up ("5, 2 and 3") do not count."""
    if len(mentions) < 3:
        return None
    everything = sum(mention.value or 0 for mention in mentions)
    first, last = mentions[0], mentions[-1]
    if re.match(r"[a-z ]*[:.(—-]", first.after) and not first.is_placed and first.value == everything / 2:
        return first
    if re.search(r"[.\n][a-z ]*$", last.before) and not last.is_placed and last.value == everything / 2:
        return last
    return None


def _headline(mentions: Sequence[Mention]) -> Mention | None:
    """The first number, if the others only repeat it or describe some of it."""
    mentions = [m for m in mentions if m.value is not None] or mentions
    if len(mentions) < 2:
        return mentions[0] if mentions else None
    first, *rest = mentions
    wholes = [m for m in mentions if not _is_detail(m)]
    if len(wholes) == 1 and wholes[0] is not first and wholes[0].subject is not Subject.VARIETY:
        is_largest = all((m.value or 0) < (wholes[0].value or 0) for m in mentions if m is not wholes[0])
        return wholes[0] if is_largest and not re.search(r"\band $", wholes[0].before) else None
    if first.is_placed or re.match(r"[a-z -]*(?:,|,? and) (?:[0-9]|[a-z]+ [a-z ]*s\b)", first.after):
        return None
    is_broken_down = re.match(r"[a-z ]*[:(]", first.after)
    is_about_the_image = first.subject is Subject.OBJECT and _SENTENCE_ENDS.match(first.after)
    for mention in rest:
        repeats = mention.value == first.value and mention.terms >= first.terms and not mention.is_placed
        is_smaller = (mention.value or 0) <= (first.value or 0)
        is_described = is_about_the_image and _STARTS_A_CLAUSE.search(mention.before)
        if not (repeats or (is_smaller and (is_broken_down or is_described or _is_detail(mention)))):
            return None
    return first


def _is_added_to(chosen: Mention, mentions: Sequence[Mention], reply: Reply) -> bool:
    """Whether the reply counts further objects, so that this number is only a part."""
    if re.match(r"[a-z ]*[,.]? (?:and |plus |with |there is )*(?:another|an additional)\b", chosen.after):
        return True
    index = mentions.index(chosen)
    for mention in mentions[index + 1 :]:
        if cues.EXTRA_AFTER.match(mention.after) and mention.subject not in _OTHER_NOUNS:
            return not re.match(r" (?:others?|fewer|less)\b| more than", mention.after)
    for following in mentions[index + 1 : index + 2]:
        is_joined = re.fullmatch(
            r"[a-z -]*,? (?:and|plus) |[a-z -]* (?:on|in) [a-z ]*, ",
            text_between(reply.prose, chosen.end, following.start),
        )
        is_predicate = re.match(r" (?:of|is|are|has|have)\b", following.after)
        is_rival = following.subject is Subject.UNNAMED or following.terms >= chosen.terms
        if (
            is_joined
            and is_rival
            and not is_predicate
            and not re.match(r"[a-z ]*(?:image|picture), ", chosen.after)
        ):
            return True
    return chosen.is_placed and bool(_DANGLING.search(reply.prose.rstrip()[-20:]))


def _is_part_of_something_else(chosen: Mention, reply: Reply) -> bool:
    """As in "The top row has 4", or "Five children, and three are boys" when asked for kids."""
    clause = re.split(r"[.,;\n]", chosen.before)[-1]
    if chosen.subject is Subject.UNNAMED and chosen.is_placed and cues.PLACE.search(clause):
        return True
    return (
        _is_detail(chosen)
        and any(
            m.subject in _OTHER_NOUNS and m.start < chosen.start and (m.value or 0) > (chosen.value or 0)
            for m in reply.mentions
        )
        and not chosen.terms
    )


def _leaves_some_out(chosen: Mention, reply: Reply) -> bool:
    """Whether the reply speaks of further objects without a number: "two girls and a man", "the rest"."""
    names = names_for(reply.question.nouns)
    is_broken_down = re.match(r"[a-z ]*[:(]", chosen.after)
    if chosen.subject in (Subject.VARIETY, Subject.SYNONYM) and not is_broken_down:
        around = f"{chosen.before}. {chosen.after}"
        if any(names & set(map(stem, words_in(phrase))) for phrase in _ONE_MORE.findall(around)):
            return True
    predicate = re.match(r"(?: [a-z]+){0,2}? (?:is|are) ([a-z]+)", chosen.after)
    if not predicate or stem(predicate[1]) in reply.question.terms | FILLER_WORDS | FUNCTION_WORDS:
        return False
    vague = " ".join(cues.VAGUE_BEFORE.findall(chosen.before))
    return bool(cues.REST_AFTER.match(chosen.after) or names & set(map(stem, words_in(vague))))


def _is_a_pronoun(mention: Mention, reply: Reply) -> bool:
    is_bare_one = reply.prose[mention.start : mention.end] == "one" and mention.subject is Subject.UNNAMED
    return is_bare_one and not cues.COUNTING_BEFORE.search(mention.before)


def _found(reply: Reply, mention: Mention, *, is_certain: bool = True) -> Found:
    """`is_certain` says that some word marks the number as the result."""
    if mention.value is None or is_cut(reply, mention):
        return Found()
    if not is_certain and may_be_a_part(reply, mention):
        return Found()
    return Found(mention.value, (mention.start, mention.end))
