"""Words that never name a topic: those of grammar, greetings and requests. No model's score uses these."""

_ENGLISH = """
a about above actually after again ago all almost already also always am an and another any anybody anymore
anyone anything anyway anywhere are aren't around as at away back be because been before being below between
both but by can can't cannot cant could couldn't did didn't didnt do does doesn't doesnt doing don't done dont
down during each either else even ever every everything few for from further had hadn't has hasn't have
haven't having he her here hers him his how however i i'd i'll i'm i've if im in into is isn't it it's its
itself ive just many may me might mine more most much must my myself no nor not nothing now of off on once one
only onto or other our ours out over own quite rather really same shall she should shouldn't since so some
somebody somehow someone something somewhere still such than that that's the their them then there there's
these they they're this those though through to too under until up upon us very via was wasn't we we're we've
were weren't what what's when where where's whether which while who whom whose why will with within without
won't wont would wouldn't yes yet you you're you've your yours
able advise ask asked asking assist come explain find get gets getting give go goes going gone got happen
happened happening happens help know let like look looked looking looks made make making need needed needs ok
okay possible put question said saw say saying says see seeing seem seems sure take tell thing things think
thought told tried try trying use used using want wanted wanting wants way well went wondering
assistance gave given several taken takes taking took
afternoon appreciate appreciated best cheers dear evening faithfully fw fwd greetings hello hey hi kind kindly
madam morning mr mrs ms please pls re regards sincerely sir sorry thank thanks thx wishes
"""
_OTHERS = """
aber auch auf aus bei bitte danke das dass dem den der des die ein eine einen einer es freundlichen für
geehrte geehrter grüße grüßen guten habe haben hallo ich ihr ist kann mein meine meinen mich mir mit nach
nicht noch oder sehr sich sie sind und vielen von warum wie wir wird wurde zu zum zur
ai au aux avec bonjour ce cette comment cordialement dans de du elle en est et il j'ai je la le les ma mais
merci mes mon ne nous par pas pour pourquoi que qui sur un une vous votre
al como cómo con del el está gracias hola las lo los mi para pero por puedo qué saludos se su una y
buongiorno che ciao da della di e è grazie ho mia mio non per perché saluti sono
bedankt dat een groet groeten heb het hoe ik met mijn naar niet op te van voor vriendelijke waarom
com em eu meu minha não o obrigada obrigado olá os um uma
"""
PLAIN = frozenset((_ENGLISH + _OTHERS).split())
# These may end a phrase, as in “top up” and “money back”.
PARTICLES = frozenset({"up", "out", "back", "off"})
# These may begin one, as in “not working”.
NEGATIONS = frozenset({"not", "no", "nicht"})
# These may stand inside one, as in “change my pin”.
LINKS = PARTICLES | NEGATIONS | {"a", "an", "the", "my", "of", "to", "for", "in", "on", "by", "de", "di"}
