"""Markdown that tries to run a script or to make the browser fetch something. Every address is the server's own."""

HOSTILE_MARKDOWN = """**bold** <script>window.harmed = 1</script> <img src="/fetched" onerror="window.harmed = 1">

![picture](/fetched "title") [link](javascript:window.harmed=1) [quote](/fetched"onmouseover="window.harmed=1)
<iframe src="/fetched"></iframe> <style>body { display: none }</style> <a href="/fetched" id="stage">link</a>

```"><img src=/fetched>
</code></pre><svg onload="window.harmed = 1">
```

```html
<link rel="stylesheet" href="/fetched">
```

| <b>head</b> | `<i>` |
|:--|--:|
| <meta http-equiv="refresh" content="0;url=/fetched"> | [x]: /fetched |
"""
