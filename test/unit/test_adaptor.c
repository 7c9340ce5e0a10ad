/*
 * test_adaptor.c
 *		Roadmaps, the learned g, and how a cut in load is shared among streams.
 */
#include "core/adaptor.h"
#include "scene.h"

#define CASE_STREAMS 3
#define CASE_LEVELS 41

static Scene scene;

static FlowSpec
two_way_spec(double frequency_step, double loss_step, bool geometric)
{
	FlowSpec spec = spec_with(SECOND, 0.8);

	spec.min_frequency = 0.25;
	spec.frequency_step = frequency_step;
	spec.loss_step = loss_step;
	spec.geometric = geometric;
	return spec;
}

static void
utility_weighs_inversely_to_the_steps(void **state)
{
	FlowSpec spec = two_way_spec(0.3, 0.1, false);

	spec.priority = 2;
	assert_near(quality_utility(&spec, FULL_QUALITY), 2, 0);
	assert_near(quality_utility(&spec, (Quality){0.4, 0.8, 0}), 2 * (0.1 + 0.6), 1e-12);
}

static void
roadmaps_follow_the_steps_within_the_limits(void **state)
{
	for (int geometric = 0; geometric < 2; geometric++)
	{
		FlowSpec spec = two_way_spec(0.2, 0.1, geometric);
		Quality last = FULL_QUALITY;
		Roadmap roadmap;

		roadmap_build(&roadmap, &spec, 1);
		for (int i = 50; i > -200; i--)
		{
			Quality quality = roadmap_quality(&roadmap, exp(i / 10.0));
			double steps = geometric ? log(quality.keep) / log(0.9) : (1 - quality.keep) / 0.1;

			assert_near(quality.frequency,
						fmax(0.25, geometric ? pow(0.8, steps) : 1 - 0.2 * steps), 0.005);
			assert_between(quality.load, 0, last.load);
			last = quality;
		}
		assert_near(last.keep, 0.2, 1e-9);
		assert_near(last.frequency, 0.25, 1e-9);
	}
}

static void
g_is_learned(void **state)
{
	PassModel model;
	Random random;

	random_seed(&random, 1);
	pass_model_init(&model);
	for (int i = 0; i < 200; i++)
	{
		double frequency = i < 50 ? 1 : random_between(&random, 0.3, 1);
		int64_t passed = 0;

		for (int row = 0; row < 2000; row++)
			passed += random_uniform(&random) < 0.4 * frequency * frequency;
		pass_model_learn(&model, frequency, 2000, passed);
	}
	assert_near(pass_model_share(&model, 1), 0.4, 0.04);
	assert_near(pass_model_share(&model, 0.5), 0.1, 0.01);
}

static void
frequency_falls_under_load_and_comes_back(void **state)
{
	for (int i = 0; i < 3; i++)
	{
		FlowSpec spec = spec_with(SECOND, 0);
		Actor *actor;

		spec.min_frequency = 0.1;
		scene_start(&scene, CONTROLLER_PREDICTIVE);
		actor = scene_add(&scene, spec, ROW_US, 2);
		actor->stream.pass_exponent = 0.5 * (1 << i);
		scene_run(&scene, 10 * SECOND);
		assert_between(late_share(actor), 0, 0.001);
		assert_between(actor->stream.counts.processed_us / (10 * SECOND), 0.95, 1.02);
		assert_near(pow(actor_status(&scene, actor).frequency, 0.5 * (1 << i)), 0.5, 0.1);

		actor_load(&scene, actor, 0.5);
		scene_run(&scene, 12 * SECOND);
		assert_near(actor_status(&scene, actor).utility, 1, 0);
		scene_end(&scene);
	}
}

static double
utility_lost(ControllerKind controller, AdaptorKind adaptor)
{
	EngineConfig config = config_with(controller);
	FlowSpec important = spec_with(SECOND, 1);
	double lost;

	config.adaptor = adaptor;
	important.priority = 10;
	scene_start_with(&scene, config, &simulated_busy_worker, 1);
	scene_add(&scene, spec_with(SECOND, 1), ROW_US, 0.7);
	scene_add(&scene, important, ROW_US, 0.7);
	scene_run(&scene, 10 * SECOND);
	lost = shed_share(&scene.actors[0]) + 10 * shed_share(&scene.actors[1]);
	scene_end(&scene);
	return lost;
}

static void
utility_spares_the_important_stream(void **state)
{
	for (int i = CONTROLLER_PREDICTIVE; i <= CONTROLLER_PI; i++)
		assert_between(utility_lost((ControllerKind) i, ADAPTOR_UTILITY) /
						   utility_lost((ControllerKind) i, ADAPTOR_UNIFORM),
					   0.1, 0.25);
}

static void
like_streams_are_shed_alike(void **state)
{
	scene_start(&scene, CONTROLLER_PREDICTIVE);
	for (int i = 0; i < 4; i++)
		scene_add(&scene, spec_with(SECOND, 1), ROW_US, 0.5);
	scene_run(&scene, 10 * SECOND);
	for (int i = 0; i < 4; i++)
	{
		assert_near(shed_share(&scene.actors[i]), 0.47, 0.06);
		assert_between(scene.actors[i].least_keep, 0.15, 0.5);
	}
	scene_end(&scene);
}

typedef struct Choice
{
	double load;
	double lost;
} Choice;

/* Written from the manual's definitions, with g(f) = f. */
static Choice
choice_at(const FlowSpec *spec, double load, double frequency, double keep)
{
	double w1 = (1 / spec->frequency_step) / (1 / spec->frequency_step + 1 / spec->loss_step);

	return (Choice){load * frequency * keep,
					spec->priority * (1 - w1 * frequency - (1 - w1) * keep)};
}

static double
least_loss(Choice choices[][CASE_LEVELS], int stream, double room)
{
	double best = INFINITY;

	if (stream == CASE_STREAMS)
		return room >= 0 ? 0 : INFINITY;
	for (int i = 0; i < CASE_LEVELS; i++)
		best = fmin(best, choices[stream][i].lost +
							  least_loss(choices, stream + 1, room - choices[stream][i].load));
	return best;
}

/* Draws a stream, and lists evenly spaced points on its roadmap. */
static Flow *
add_case_stream(Engine *engine, Random *random, double load, Choice *choices)
{
	FlowSpec spec = spec_with(SECOND, random_between(random, 0.6, 0.95));
	double steps;
	Flow *flow;

	spec.priority = exp(random_between(random, 0, log(10)));
	spec.min_frequency = random_uniform(random) < 0.5 ? 1 : random_between(random, 0.2, 0.8);
	spec.loss_step = random_between(random, 0.05, 0.2);
	spec.frequency_step = random_between(random, 0.05, 0.2);
	steps = fmax(spec.max_loss / spec.loss_step, (1 - spec.min_frequency) / spec.frequency_step);
	for (int i = 0; i < CASE_LEVELS; i++)
	{
		double taken = steps * i / (CASE_LEVELS - 1);

		choices[i] =
			choice_at(&spec, load, fmax(spec.min_frequency, 1 - spec.frequency_step * taken),
					  fmax(1 - spec.max_loss, 1 - spec.loss_step * taken));
	}
	flow = engine_add(engine, &spec, NULL, 0);
	engine_arrive(engine, flow, 0, (int64_t) (load * 1e7));
	adaptor_appraise(engine, flow);
	return flow;
}

/* Load falls from 1.4 to 0.9.  Sets the utility at full quality, and the least that can be lost. */
static double
run_case(Random *random, double *full, double *least)
{
	EngineConfig config = config_with(CONTROLLER_PI);
	Engine *engine = engine_create(&config, 0);
	Choice choices[CASE_STREAMS][CASE_LEVELS];
	Flow *flows[CASE_STREAMS];
	Choice total = {0, 0};
	double load = 0;
	double price;

	for (int i = 0; i < CASE_STREAMS; i++)
	{
		flows[i] = add_case_stream(engine, random, random_between(random, 0.2, 1), choices[i]);
		load += choices[i][0].load;
	}
	price = adaptor_price_of(engine, 1 - 0.9 / 1.4);
	*full = 0;
	for (int i = 0; i < CASE_STREAMS; i++)
	{
		Quality quality = adaptor_quality(engine, flows[i], price);
		Choice choice =
			choice_at(&flows[i]->spec, choices[i][0].load, quality.frequency, quality.keep);

		total.load += choice.load;
		total.lost += choice.lost;
		*full += flows[i]->spec.priority;
	}
	assert_near(total.load / load, 0.9 / 1.4, 0.005);
	*least = least_loss(choices, 0, load * 0.9 / 1.4);
	engine_destroy(engine);
	return total.lost;
}

static void
utility_is_near_the_exhaustive_optimum(void **state)
{
	const int cases = 200;
	double mean_gap = 0;
	double worst_gap = 0;
	double mean_extra = 0;
	Random random;

	random_seed(&random, 1);
	for (int i = 0; i < cases; i++)
	{
		double full;
		double least;
		double lost = run_case(&random, &full, &least);
		double gap = (lost - least) / (full - least);

		mean_gap += gap / cases;
		worst_gap = fmax(worst_gap, gap);
		mean_extra += (lost / least - 1) / cases;
	}
	print_message("# utility kept is %.2f%% under the optimum on average and %.2f%% at worst; "
				  "%.1f%% more is lost\n",
				  100 * mean_gap, 100 * worst_gap, 100 * mean_extra);
	assert_between(mean_gap, 0, 0.01);
	assert_between(worst_gap, 0, 0.05);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(utility_weighs_inversely_to_the_steps),
		cmocka_unit_test(roadmaps_follow_the_steps_within_the_limits),
		cmocka_unit_test(g_is_learned),
		cmocka_unit_test(frequency_falls_under_load_and_comes_back),
		cmocka_unit_test(utility_spares_the_important_stream),
		cmocka_unit_test(like_streams_are_shed_alike),
		cmocka_unit_test(utility_is_near_the_exhaustive_optimum),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
