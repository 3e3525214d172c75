"""A track of three items, and rows of replies to it as other tools write them."""

from countboard.items import Item, open_prompt

QUESTIONS = ["How many cats are there?", "How many dogs are there?", "How many owls are there?"]
CAPTIONS = ["Two cats, asleep", "three dogs", "four owls"]


def track(ids=("0", "1", "2")):
    return [
        Item(
            id=id,
            question=question,
            prompt=open_prompt(question),
            count=count,
            image=id,
            scene=id,
            caption=caption,
        )
        for id, question, count, caption in zip(ids, QUESTIONS, (2, 3, 4), CAPTIONS, strict=True)
    ]


def lmms_row(position, reply="2", **changes):
    prompt = open_prompt(QUESTIONS[position])
    return {
        "doc_id": position,
        "target": str(position + 2),
        "filtered_resps": reply,
        "input": prompt,
    } | changes


def batch_row(id, content, finish_reason="stop", **message):
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish_reason}
    response = {"status_code": 200, "body": {"choices": [choice]}}
    return {"id": f"batch_req_{id}", "custom_id": id, "response": response, "error": None}
