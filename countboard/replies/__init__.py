"""Files of a model's replies made by other tools, and how they fit a track's items."""

from countboard.replies.files import ReplyFile, read_replies
from countboard.replies.matching import Match, MatchedReply, match_replies
from countboard.replies.openai_batch import batch_input_line
from countboard.replies.report import Finding, UploadReport
from countboard.replies.rows import ReplyFormat

__all__ = [
    "Finding",
    "Match",
    "MatchedReply",
    "ReplyFile",
    "ReplyFormat",
    "UploadReport",
    "batch_input_line",
    "match_replies",
    "read_replies",
]
