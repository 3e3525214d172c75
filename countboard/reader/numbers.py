_WORDS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty"
UP_TO_TWENTY = {word: value for value, word in enumerate(_WORDS.split())}
