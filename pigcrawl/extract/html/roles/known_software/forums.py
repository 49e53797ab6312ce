"""Forums. A link to one post is machinery where the forum's lists lead to every page of every thread."""

from pigcrawl.extract.html.roles.software import MACHINERY, Software

FORUMS = (
    Software(
        "phpBB",
        sign=r"body=.*\bid=phpbb\b",
        rules=(
            (MACHINERY, r"/(?:posting|ucp|mcp|report|search|viewonline)\.php|/memberlist\.php\?mode=email"),
            (MACHINERY, r"/feed/(?:forum|topic)/\d+(?:$|\?)|/post/\d+/report(?:$|\?)"),
            (MACHINERY, r"/viewtopic\.php\?(?:.*&)?(?:view=(?:next|previous|unread)|p=\d)"),
        ),
        beacons=r"/cron(?:\.php|/)",
        index_page="body:is(.section-index, .section-viewforum)",
    ),
    Software(
        "vBulletin and MyBB",
        sign=r"generator=vbulletin|asset=.*/(?:clientscript/vbulletin|jscripts/general\.js\?ver=)",
        rules=(
            (MACHINERY, r"/(?:newreply|newthread|printthread|send(?:thread|message|tofriend)|editpost|report)\.php"),
            (MACHINERY, r"/showthread\.php\?(?:.*&)?mode=(?:linear|threaded)"),
        ),
    ),
    Software(
        "XenForo",
        sign=r"html=.*\bid=(?:xf|xenforo)\b",
        rules=(
            (MACHINERY, r"[/?]threads/(?:[^/]*\.)?\d+/(?:reply|post-\d+)(?:$|[?&])"),
            (MACHINERY, r"[/?]posts/\d+/(?:edit|delete|report|react)(?:$|[?&])"),
        ),
    ),
    Software(
        "Simple Machines Forum",
        sign=r"asset=.*/themes/default/scripts/script\.js",
        rules=((MACHINERY, r"[?;&]topic=[\d.]+;prev_next=|[?;&]board=[\d.]+;sort="),),
    ),
    Software(
        "Invision Community",
        sign=r"body=.*\bipsapp_front\b",
        rules=((MACHINERY, r"[/?]topic/\d+-.*[?&]do=findComment&"),),
    ),
)
