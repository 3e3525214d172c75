slug: gqa
publisher: hudson-and-manning
name: GQA
