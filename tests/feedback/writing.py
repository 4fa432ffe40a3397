"""Model-written things that a student might put into a written answer."""

import base64
import io

HOSTILE = [
    "<script>window.ran = 1</script>",
    "<img src=x onerror='window.ran = 1'>",
    "$\\text{<img src=x onerror=window.ran=1>}$",
    "$\\href{javascript:window.ran=1}{x} \\style{position:fixed}{x} \\cssId{answer}{x}$",
    "[x](javascript:window.ran=1) ![x](x.png)",
    '$\\mmlToken{mi}[href="javascript:window.ran=1" style="position:fixed" id="answer"]{x}$',
]


def data_uri(image, kind="PNG", **options):
    data = io.BytesIO()
    image.save(data, kind, **options)
    return f"data:image/{kind.lower()};base64,{base64.b64encode(data.getvalue()).decode()}"
