#include "corpus/text/stop_lists.hpp"

#include <array>

#include "corpus/options.hpp"

namespace lyre {
namespace corpus {
namespace {

// Each goes by parts of speech: articles, pronouns, prepositions, conjunctions, auxiliaries, adverbs.
constexpr std::array kStopLists{
    StopList{"en", R"(
a an the this that these those each every either neither some any no all both few many much more most less
least several such other others another same own enough one ones two
i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself she her hers
herself it its itself they them their theirs themselves who whom whose which what whoever whatever whichever
someone somebody something anyone anybody anything everyone everybody everything nobody nothing none
of in on at to for from by with without within about above below under over between among through throughout
during before after since until till against across along around behind beside besides beyond near off onto
into out up down upon toward towards via per despite except
and or but nor so yet if then else than as because although though while whereas unless whether when whenever
where wherever why how however therefore thus hence
be am is are was were been being have has had having do does did doing done can cannot could may might must
shall should will would ought get gets got getting let say says said
not yes very too also just only even still already again ever never always often sometimes now here there
quite rather really almost perhaps maybe well like once instead otherwise anyway indeed etc e.g i.e re
's 'm 're 've 'll 'd isn't aren't wasn't weren't haven't hasn't hadn't don't doesn't didn't can't couldn't
won't wouldn't shan't shouldn't mustn't ain't)"},
    StopList{"de", R"(
der die das den dem des ein eine einen einem einer eines kein keine keinen keinem keiner dieser diese dieses
diesen diesem dies jener jene jenes jeder jede jedes jeden jedem alle allen aller alles viele einige andere
anderen solche beide
ich mich mir du dich dir er ihn ihm sie es wir uns ihr euch ihnen sich man mein meine meinen meiner dein deine
sein seine seinen seinem seiner seines ihre ihren ihrem ihrer ihres unser unsere euer wer was welche welcher
welches dessen deren denen etwas nichts selbst
in im ins an am auf aus bei beim mit nach von vom zu zum zur für um durch gegen ohne über unter vor hinter neben
zwischen seit bis während wegen ab
und oder aber sondern denn dass weil wenn als ob obwohl damit sowie wie wo wann warum doch jedoch
bin bist ist sind seid war waren gewesen sei wäre habe hast hat haben hatte hatten hätte werde wird werden wurde
wurden worden würde kann können konnte könnte muss müssen soll sollen sollte will wollen darf
nicht ja nein auch nur noch schon sehr so da dann dort hier nun jetzt immer wieder mehr etwa also dabei dazu
daher darauf davon)"},
    StopList{"fr", R"(
le la les un une des du de au aux ce cet cette ces tout toute tous toutes chaque quelque quelques plusieurs
aucun aucune autre autres même mêmes tel telle
je me moi tu te toi il elle on nous vous ils elles lui eux se soi y en mon ma mes ton ta tes son sa ses notre
nos votre vos leur leurs qui que quoi dont où quel quelle quels quelles lequel laquelle celui celle ceux celles
ceci cela ça rien
à dans sur sous par pour avec sans chez vers entre contre depuis pendant avant après selon parmi dès lors
et ou mais donc or ni car si comme quand lorsque puisque parce comment pourquoi
être suis es est sommes êtes sont étais était étaient été sera seront serait soit fut avoir ai as a avons avez
ont avait avaient eu aura aurait ayant faire fait peut peuvent doit
ne pas non oui plus moins très trop peu bien aussi ainsi alors encore déjà toujours jamais ici là puis
l' d' j' m' t' s' n' c' qu' jusqu' lorsqu' puisqu' jusqu'à)"},
    StopList{"es", R"(
el la los las lo un una uno unos unas al del este esta estos estas esto ese esa esos esas eso aquel aquella
todo toda todos todas cada algún alguna algunos algunas ningún ninguna otro otra otros otras mismo misma mucho
muchos muchas poco tal
yo me mí tú te ti él ella ello nosotros nos vosotros os ellos ellas usted ustedes le les se sí mi mis tu tus su
sus nuestro nuestra nuestros que qué quien quién quienes cual cuál cuales cuyo algo nada nadie
a de en con sin por para sobre bajo entre hacia hasta desde contra según durante ante tras
y e o u ni pero sino aunque porque pues si como cómo cuando cuándo donde dónde mientras
ser soy eres es somos son era eran fue fueron sido sea será sería estar estoy está están estaba haber he has ha
hemos han había habían hay tener tengo tiene tienen tenía puede pueden hace
no más menos muy ya también tampoco solo sólo tan tanto así aquí allí ahora entonces siempre nunca aún además
antes después bien)"},
    StopList{"it", R"(
il lo la i gli le un uno una questo questa questi queste quello quella quelli quelle quel ogni tutto tutta tutti
tutte altro altra altri altre stesso alcuni qualche molto molti poco
io mi me tu ti te lui lei egli esso essa noi ci voi vi loro essi si sé ne li mio mia tuo tua suo sua suoi sue
nostro nostra vostro che chi cui quale quali ciò niente nulla
di a da in con su per tra fra del dello della dei degli delle al allo alla ai agli alle dal dallo dalla dai
dagli dalle nel nello nella nei negli nelle sul sullo sulla sui sugli sulle col senza sopra sotto dopo contro
verso durante ad
e ed o ma però se perché come quando dove mentre quindi né oppure
essere sono sei è siamo siete era erano fu sia sarà stato stata stati avere ho hai ha abbiamo hanno aveva può
deve fa
non sì più meno anche ancora già sempre mai solo così qui là poi ora
l' un' d' c' dell' all' dall' nell' sull' quest' quell')"},
    StopList{"pt", R"(
o a os as um uma uns umas este esta estes estas isto esse essa esses essas isso aquele aquela aquilo todo toda
todos todas tudo cada outro outra outros outras mesmo algum alguma alguns nenhum muito muitos pouco
eu me mim tu te ti ele ela nós nos vós eles elas você vocês se si lhe lhes meu minha teu tua seu sua seus suas
nosso nossa dele dela que quem qual quais cujo nada
de em por para com sem sobre sob entre até desde contra após durante do da dos das no na nas num numa ao aos à
às pelo pela pelos pelas neste nesta deste desta
e ou mas nem porque pois como quando onde embora enquanto porém
ser sou é somos são era eram foi foram sido seja será estar estou está estão estava ter tenho tem têm tinha
haver há havia pode podem
não sim mais menos já também só apenas ainda sempre nunca assim aqui ali lá agora então depois antes bem tão)"},
    StopList{"nl", R"(
de het een deze die dit dat elk elke ieder iedere alle alles geen veel andere enkele zulke
ik mij me jij je jou u hij hem zij ze haar wij we ons jullie hen hun zich zelf men mijn jouw uw zijn onze wie
wat welke iets niets iemand
in op aan van voor met naar bij uit over onder door om tot tegen tussen zonder na sinds tijdens te ter ten
en of maar want dus omdat als dan toen terwijl hoewel hoe waar wanneer waarom zoals
ben bent is was waren geweest heb hebt heeft hebben had hadden word wordt worden werd werden kan kunnen kon moet
moeten zal zullen zou zouden wil mag
niet ja nee ook nog al wel er hier daar nu zo zeer heel meer weer toch altijd nooit alleen)"},
    StopList{"sv", R"(
en ett den det de denna detta dessa varje all allt alla någon något några ingen inget inga annan andra samma
många mycket
jag mig du dig han honom hon henne vi oss ni er dem sig man min mitt mina din ditt dina hans hennes dess sin
sitt sina vår vårt våra deras som vem vad vilken vilket vilka
i på av för till från med utan om vid under över mellan genom mot efter före hos inom enligt ur åt
och eller men att när då där eftersom medan än hur varför samt
är var vara varit har hade ha haft blir blev bli blivit kan kunde ska skall skulle vill måste får
inte ej ja nej också även bara redan nu här så mer alltid aldrig sedan ju upp ut)"},
    StopList{"ru", R"(
этот эта это эти этого этой этом этих тот та то те того той том тем тех весь вся всё все всех всего каждый такой
такие другой других сам
я меня мне ты тебя тебе он его ему им нем нём она её ее ей ней оно мы нас нам вы вас вам они их них ним себя
себе мой моя твой наш ваш свой своей своего своих свои кто что чем чего какой который которая которое которые
которых которого которой
в во на с со к ко у о об от до из за по под над при про для без через между после перед
и а но или либо ни да если чтобы как когда где куда потому поэтому хотя также тоже однако
быть был была было были будет будут есть может могут можно нужно должен является
не нет бы же ли вот ведь уже ещё еще только даже очень так там тут здесь тогда теперь всегда более)"},
    StopList{"zh", R"(
这 那 这个 那个 这些 那些 这样 此 其 该 每 各 某 一 一个 一些 一切 任何 所有 其他 个 些
我 你 您 他 她 它 我们 你们 他们 她们 它们 自己 谁 什么 怎么 哪
在 于 从 向 对 对于 关于 把 被 给 为 为了 以 由 由于 到 上 下 中 里
和 与 及 以及 或 或者 而 而且 并 并且 但 但是 因为 所以 因此 如果 虽然 则
是 有 没有 会 能 可以 可 要 应 将
的 地 得 之 所 了 着 过 吗 呢 吧 啊 等 不 没 也 都 就 还 又 再 很 更 最 已 已经 只 才
這 這個 這些 個 們 我們 他們 於 從 對 為 與 並 會 將 過 沒有 還)"},
    StopList{"ja", R"(
これ それ あれ この その あの どの ここ そこ どこ 私 僕 彼 彼女 あなた 何 こと もの ため よう ところ すべて
の は が を に へ と で も や か から まで より など だけ ほど について において によって による として に対して
そして しかし また または 又は 及び および ので のに けれど ながら
です ます でした ました ません ある あり あっ いる おり する した して され される られる れる なる なり なっ ない
なく なかっ できる だっ だろう いう という って てい なら なけれ ばなら もう まだ とても)"},
    StopList{"hi", R"(
यह वह ये वे इस उस इन उन कोई किसी कुछ सब सभी हर एक अन्य
मैं मुझे मेरा मेरी हम हमें हमारा तुम आप इसे उसे इसके उसके उसकी उसका उनके उनकी उनका उन्हें उन्होंने अपना अपनी अपने जो जिस जिसे कौन क्या
का की के को में से पर ने तक लिए साथ द्वारा बाद
और या तथा एवं लेकिन कि क्योंकि अगर यदि तो जब तब
है हैं हूँ हो था थी थे होगा होता होती होने हुआ हुई हुए कर करना करने करते किया गया गई गए जा रहा रही रहे सकता सकते
नहीं न भी ही बहुत अब यहाँ वहाँ फिर)"},
    StopList{"ar", R"(
هذا هذه ذلك تلك هؤلاء كل بعض أي غير
أنا نحن أنت أنتم هو هي هم هما الذي التي الذين ما ماذا من
في على إلى الى عن مع بين عند حتى منذ خلال بعد قبل تحت فوق حول دون له لها لهم به بها فيه فيها منه منها عليه عليها
و أو او ثم لكن بل أن ان إن أنه لأن إذا لو كما حيث كيف أين متى وفي ومن وهو وهي وقد ولا
كان كانت كانوا يكون تكون ليس تم قد لقد سوف
لا لم لن نعم إلا أيضا فقط هنا هناك جدا)"},
};

}  // namespace

std::span<const StopList> stop_lists() { return kStopLists; }

}  // namespace corpus

std::vector<std::string_view> stop_list_names() {
  std::vector<std::string_view> names;
  for (const corpus::StopList& list : corpus::stop_lists()) names.push_back(list.language);
  return names;
}

}  // namespace lyre
