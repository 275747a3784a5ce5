import cc.mallet.topics.ParallelTopicModel;
import cc.mallet.types.Alphabet;
import cc.mallet.types.FeatureSequence;
import cc.mallet.types.Instance;
import cc.mallet.types.InstanceList;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Trains MALLET on one thread and times its sampling alone, which its own command cannot do.
 *
 * <p>Arguments: LINES TOPICS ALPHA BETA FOLDER OPTIMIZE_INTERVAL ITERATION... At each iteration
 * listed it writes FOLDER/ITERATION.counts and prints the iteration, the seconds so far, those of
 * loading and of that writing, beta and each alpha.
 */
public class MalletTimer {
  public static void main(String[] arguments) throws Exception {
    long begun = System.nanoTime();
    Alphabet words = new Alphabet();
    InstanceList documents = new InstanceList(words, null);
    for (String line : Files.readAllLines(Path.of(arguments[0]))) {
      String[] fields = line.split(" ");
      FeatureSequence tokens = new FeatureSequence(words, fields.length - 2);
      for (int field = 2; field < fields.length; field++) {
        tokens.add(fields[field]);
      }
      documents.add(new Instance(tokens, null, fields[0], null));
    }

    int topics = Integer.parseInt(arguments[1]);
    double alphaSum = topics * Double.parseDouble(arguments[2]);
    ParallelTopicModel model = new ParallelTopicModel(topics, alphaSum, Double.parseDouble(arguments[3]));
    model.setRandomSeed(1);
    model.setOptimizeInterval(Integer.parseInt(arguments[5]));
    model.setBurninPeriod(20);
    model.setTopicDisplay(0, 0);
    model.printLogLikelihood = false;
    model.addInstances(documents);
    long loading = System.nanoTime() - begun;

    int done = 0;
    double seconds = 0;
    for (int argument = 6; argument < arguments.length; argument++) {
      int iteration = Integer.parseInt(arguments[argument]);
      // Each call of estimate() restarts the random stream from the seed.
      model.setRandomSeed(argument - 1);
      model.setNumIterations(iteration - done);
      long start = System.nanoTime();
      model.estimate();
      seconds += (System.nanoTime() - start) / 1e9;
      done = iteration;
      start = System.nanoTime();
      model.printTypeTopicCounts(new File(arguments[4], iteration + ".counts"));
      System.out.print(iteration + " " + seconds + " " + (loading + System.nanoTime() - start) / 1e9);
      System.out.print(" " + model.beta);
      for (double alpha : model.alpha) {
        System.out.print(" " + alpha);
      }
      System.out.println();
    }
  }
}
